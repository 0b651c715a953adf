// The square of an error up to the width, and beyond it a straight line.

#include <cmath>

#include "loss/loss.h"

namespace randlearn {
namespace {

// In deviations. With normal errors, the fit is then 95% as efficient as least squares.
constexpr double kHuberWidth = 1.345;

class HuberLoss final : public Loss {
 public:
  using Loss::Loss;

  double slope(Values targets, Values sums, double* gradient, double* curvature) const override {
    const double error = sums[0] - targets[0];
    *gradient = std::clamp(error, -info.width, info.width);
    *curvature = std::abs(error) > info.width ? info.width / std::abs(error) : 1;
    return deviance(targets, sums) / 2;
  }

  [[nodiscard]] double deviance(Values targets, Values expected) const override {
    const double size = std::abs(expected[0] - targets[0]);
    return size <= info.width ? size * size : info.width * (2 * size - info.width);
  }

  [[nodiscard]] std::vector<double> constant(const Responses& rows) const override {
    return {weighted_quantile(rows.column(0), rows.weights, 0.5)};
  }

  [[nodiscard]] double width_for(double deviation, Index /*rows*/) const override {
    return kHuberWidth * deviation;
  }
};

}  // namespace

LossPtr huber_loss(LossInfo info) { return std::make_shared<const HuberLoss>(std::move(info)); }

}  // namespace randlearn
