// Minus the logarithm of the probability of a row's class. One sum is the log odds of the second of
// two classes, and several go through the softmax.

#include <cmath>

#include "backend/cpu/loss_kernel.h"
#include "loss/loss.h"

namespace randlearn {
namespace {

// Writes the probabilities, and returns the logarithm of what they were divided by.
double softmax(Loss::Values sums, double* probabilities) {
  const bool two = sums.size() == 1;
  const double top = two ? std::max(sums[0], 0.0) : std::ranges::max(sums);
  double total = two ? std::exp(-top) : 0;
  for (std::size_t k = 0; k < sums.size(); ++k) total += probabilities[k] = std::exp(sums[k] - top);
  for (std::size_t k = 0; k < sums.size(); ++k) probabilities[k] /= total;
  return top + std::log(total);
}

class LogisticLoss final : public Loss {
 public:
  using Loss::Loss;

  [[nodiscard]] Link link() const override { return Link::logit; }

  double slope(Values targets, Values sums, double* gradient, double* curvature) const override {
    double value = softmax(sums, gradient);
    for (std::size_t k = 0; k < sums.size(); ++k) {
      curvature[k] = gradient[k] * (1 - gradient[k]) + 1e-9;
      if (targets[k] < 0) continue;
      gradient[k] -= 1;
      value -= sums[k];
    }
    return value;
  }

  void slopes(const Rows& rows) const override {
    cpu::logistic_slopes(rows.targets, rows.sums, rows.gradients, rows.curvatures, rows.values);
  }

  [[nodiscard]] double deviance(Values targets, Values expected) const override {
    const auto label = std::ranges::max_element(targets) - targets.begin();
    return -2 * std::log(std::max((1 + targets[label] * expected[label]) / 2, 1e-15));
  }

  // Each class has half a row more, so that one without any stays finite.
  [[nodiscard]] std::vector<double> constant(const Responses& rows) const override {
    const double total = std::accumulate(rows.weights.begin(), rows.weights.end(), 0.0);
    const double prior = total / static_cast<double>(2 * rows.rows());
    std::vector<double> sums(rows.outputs());
    for (Index k = 0; k < rows.outputs(); ++k) {
      double own = 0;
      for (Index i = 0; i < rows.rows(); ++i) own += rows.targets(i, k) > 0 ? rows.weights[i] : 0;
      sums[k] = std::log((own + prior) / ((rows.outputs() == 1 ? total - own : total) + prior));
    }
    return sums;
  }

  void expect(std::span<double> sums) const override {
    softmax(sums, sums.data());
    for (double& sum : sums) sum = 2 * sum - 1;
  }
};

}  // namespace

LossPtr logistic_loss(LossInfo info) {
  return std::make_shared<const LogisticLoss>(std::move(info));
}

}  // namespace randlearn
