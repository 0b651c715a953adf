// A plain fit solves for this loss in one step. It goes the way of the others only under
// constraints.

#include "loss/loss.h"

namespace randlearn {
namespace {

class SquaredLoss final : public Loss {
 public:
  using Loss::Loss;

  double slope(Values targets, Values sums, double* gradient, double* curvature) const override {
    double value = 0;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      gradient[k] = sums[k] - targets[k];
      curvature[k] = 1;
      value += gradient[k] * gradient[k] / 2;
    }
    return value;
  }

  void slopes(const Rows& rows) const override {
    const Index count = rows.sums.cols;
    if (rows.values != nullptr) std::fill_n(rows.values, count, 0.0F);
    for (Index k = 0; k < rows.sums.rows; ++k) {
      float* errors = rows.gradients.row(k);
      std::transform(rows.sums.row(k), rows.sums.row(k) + count, rows.targets.row(k), errors,
                     std::minus());
      std::fill_n(rows.curvatures.row(k), count, 1.0F);
      if (rows.values == nullptr) continue;
      for (Index i = 0; i < count; ++i) rows.values[i] += errors[i] * errors[i] / 2;
    }
  }

  [[nodiscard]] double deviance(Values targets, Values expected) const override {
    double sum = 0;
    for (std::size_t k = 0; k < targets.size(); ++k)
      sum += (expected[k] - targets[k]) * (expected[k] - targets[k]);
    return sum / static_cast<double>(targets.size());
  }

  [[nodiscard]] std::vector<double> constant(const Responses& rows) const override {
    const double total = std::accumulate(rows.weights.begin(), rows.weights.end(), 0.0);
    std::vector<double> means(rows.outputs());
    for (Index i = 0; i < rows.rows(); ++i)
      add_multiple(rows.weights[i] / total, rows.targets.row(i).data(), means.data(),
                   rows.outputs());
    return means;
  }
};

}  // namespace

LossPtr squared_loss(LossInfo info) { return std::make_shared<const SquaredLoss>(std::move(info)); }

}  // namespace randlearn
