#include "methods/search/estimate.h"

#include <cmath>

#include "linalg/factor.h"

namespace randlearn {

void allow_for_averaging(const std::vector<Member>& members, const Sample& sample,
                         LeaveOneOut& held_out) {
  const Index folds = std::ssize(sample.folds());

  if (folds == 1 || !sample.independent() || held_out.error <= 0) return;
  const In<float> x = sample.x().row_range(0, std::min<Index>(sample.held_out(), 240));
  const Index values = x.rows * sample.outputs();
  const Array<double> parts = Array<double>::zeros(folds * x.rows, sample.outputs());
  const Array<double> sums(x.rows, sample.outputs());
  for (Index m = 0; m < std::ssize(members); ++m) {
    const MemberKernel<float> kernel(members[m], x.cols);
    std::vector<float> scratch(kernel.scratch_size());
    kernel.sums(x, sums, scratch);
    members[m].add_outputs(sums, parts.row_range(m % folds * x.rows, x.rows));
  }

  double variance = 0;
  for (Index i = 0; i < values; ++i) {
    double mean = 0;  // since each part is a fold's prediction over their number
    for (Index fold = 0; fold < folds; ++fold) mean += parts.data[fold * values + i];
    for (Index fold = 0; fold < folds; ++fold)
      variance += std::pow(static_cast<double>(folds) * parts.data[fold * values + i] - mean, 2);
  }
  // One wild row must not make the model look much better than any fold was.
  const double kept =
      std::max(0.7, 1 - variance / static_cast<double>(folds * values) / held_out.error);
  held_out.error *= kept;
  for (double& slack : held_out.slack) slack /= std::sqrt(kept);
}

Tilt fit_tilt(Context& context, const Training& training, In<float> linear, LeaveOneOut& held_out) {
  constexpr double kPrior = 0.2;  // towards no tilt, and the usual sharpness
  constexpr std::array<double, 3> kUsual = {4, 0, 0};
  std::array<double, 3> weights = {1, 0, 0};  // of the blend, the linear member and 1
  const double unit = 1 / training.mean_weight();
  for (int step = 0; step < 12; ++step) {
    const Array<double> curvature = Array<double>::zeros(3, 3);
    std::array<double, 3> slope{};
    for (Index j = 0; j < 3; ++j) {
      curvature(j, j) = kPrior;
      slope[j] = kPrior * (kUsual[j] - weights[j]);
    }
    for (Index i = 0; i < linear.rows; ++i) {
      const double code = training.targets.value(training.rows[held_out.position(i)], 0);
      const double weight = unit * training.rows.weight(held_out.position(i));
      const std::array<double, 3> terms = {code - held_out.residuals(i, 0), linear(i, 0), 1};
      const double chance = 1 / (1 + std::exp(-dot(terms.data(), weights.data(), 3)));
      add_multiple(weight * ((code + 1) / 2 - chance), terms.data(), slope.data(), 3);
      for (Index j = 0; j < 3; ++j)
        add_multiple(weight * chance * (1 - chance) * terms[j], terms.data(), curvature.row(j), 3);
    }
    if (!linalg::cholesky(context, curvature)) return {};
    linalg::cholesky_solve(curvature, {slope.data(), 1, 3, 3});
    add_multiple(std::min(1.0, 3 / std::sqrt(dot(slope.data(), slope.data(), 3) + 1e-30)),
                 slope.data(), weights.data(), 3);
  }
  if (!(weights[0] > 0.5 && weights[1] > 0)) return {};
  const Tilt tilt{weights[1] / weights[0], weights[2] / weights[0]};
  for (Index i = 0; i < linear.rows; ++i)
    held_out.residuals(i, 0) -= tilt.share * linear(i, 0) + tilt.offset;
  return tilt;
}

}  // namespace randlearn
