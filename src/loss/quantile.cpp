// The pinball loss, with an output for each quantile of one target. A fit sees its corner rounded
// off, as if logistic noise of the width's scale had been added to the target.

#include <cmath>

#include "loss/loss.h"

namespace randlearn {
namespace {

// In deviations, for one row. It shrinks with the cube root of their number.
constexpr double kQuantileWidth = 2;

class QuantileLoss final : public Loss {
 public:
  using Loss::Loss;

  // The true curvature is next to nothing for most rows. This is that of the parabola which touches
  // the loss at both ± the error.
  double slope(Values targets, Values sums, double* gradient, double* curvature) const override {
    double value = 0;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const double error = sums[k] - targets[k];
      const double widths = std::max(std::abs(error) / info.width, 1e-6);
      const double tail = widths < 40 ? std::exp(-widths) : 0;
      const double pull = 1 / (1 + tail) - 0.5;
      gradient[k] = 0.5 + std::copysign(pull, error) - info.quantiles[k];
      curvature[k] = pull / (widths * info.width);
      value += pinball(k, error) + info.width * std::log1p(tail);
    }
    return value;
  }

  [[nodiscard]] double deviance(Values targets, Values expected) const override {
    double sum = 0;
    for (std::size_t k = 0; k < targets.size(); ++k) sum += pinball(k, expected[k] - targets[k]);
    return sum / static_cast<double>(targets.size());
  }

  [[nodiscard]] std::vector<double> constant(const Responses& rows) const override {
    std::vector<double> values = info.quantiles;
    for (double& value : values) value = weighted_quantile(rows.column(0), rows.weights, value);
    return values;
  }

  // Sorting never raises the sum of the losses.
  void respond(std::span<double> sums) const override { std::sort(sums.begin(), sums.end()); }

  [[nodiscard]] double width_for(double deviation, Index rows) const override {
    return deviation * std::min(0.25, kQuantileWidth / std::cbrt(static_cast<double>(rows)));
  }

 private:
  [[nodiscard]] double pinball(std::size_t k, double error) const {
    return error * ((error > 0 ? 1 : 0) - info.quantiles[k]);
  }
};

}  // namespace

LossPtr quantile_loss(LossInfo info) {
  return std::make_shared<const QuantileLoss>(std::move(info));
}

}  // namespace randlearn
