// A log link, for a target whose variance is a power of its mean. The Poisson and the gamma loss
// are those of the powers 1 and 2.

#include <fmt/core.h>

#include <cmath>

#include "backend/cpu/loss_kernel.h"
#include "core/text.h"
#include "loss/loss.h"

namespace randlearn {
namespace {

// Within this, a mean is positive and finite.
constexpr double kLargestLogarithm = 700;

class TweedieLoss final : public Loss {
 public:
  using Loss::Loss;

  [[nodiscard]] Link link() const override { return Link::log; }

  // The curvature is the expected one, which a single large target cannot inflate.
  double slope(Values targets, Values sums, double* gradient, double* curvature) const override {
    const double mean = mean_of(sums[0]);
    *curvature = info.power == 1 ? mean : mean_of((2 - info.power) * sums[0]);
    *gradient = *curvature * (1 - targets[0] / mean);
    return *curvature * relative(targets[0] / mean);
  }

  void slopes(const Rows& rows) const override {
    if (rows.values != nullptr) return Loss::slopes(rows);
    cpu::tweedie_slopes(static_cast<float>(info.power), rows.targets, rows.sums, rows.gradients,
                        rows.curvatures);
  }

  [[nodiscard]] double deviance(Values targets, Values expected) const override {
    const double mean = std::max(expected[0], 1e-15 * targets[0] + 1e-300);
    return 2 * std::pow(mean, 2 - info.power) * relative(targets[0] / mean);
  }

  // Rows of nothing but zeros get a rate that is far below anything they could show.
  [[nodiscard]] std::vector<double> constant(const Responses& rows) const override {
    double total = 0;
    double exposure = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      total += rows.weights[i] * rows.targets(i, 0);
      exposure += rows.weights[i] * std::exp(rows.offsets[i]);
    }
    return {std::log((total > 0 ? total : 1e-3) / exposure)};
  }

  void respond(std::span<double> sums) const override {
    sums[0] = std::exp(std::max(sums[0], -kLargestLogarithm));
  }

  [[nodiscard]] std::string refusal(double target) const override {
    if (target < 0) {
      return fmt::format(
          "{} is negative, which the `loss` {} cannot predict; correct it, or use squared or huber",
          format_number(target), info.name);
    }
    if (target > 0 || info.power < 2) return {};
    return fmt::format(
        "the `loss` {} needs targets above 0; for amounts with zeros use tweedie, with a `power` "
        "below 2",
        info.name);
  }

 private:
  static double mean_of(double sum) {
    return std::exp(std::clamp(sum, -kLargestLogarithm, kLargestLogarithm));
  }

  // Half the deviance of a target that is this multiple of a mean of 1.
  [[nodiscard]] double relative(double ratio) const {
    const double p = info.power;
    if (ratio == 0) return 1 / (2 - p);
    if (p == 1) return ratio * std::log(ratio) - ratio + 1;
    if (p == 2) return ratio - 1 - std::log(ratio);
    return std::pow(ratio, 2 - p) / ((1 - p) * (2 - p)) - ratio / (1 - p) + 1 / (2 - p);
  }
};

}  // namespace

LossPtr tweedie_loss(LossInfo info) {
  if (info.name != "tweedie") info.power = info.name == "poisson" ? 1 : 2;
  return std::make_shared<const TweedieLoss>(std::move(info));
}

}  // namespace randlearn
