#include "methods/search/estimate.h"

#include <cmath>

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

}  // namespace randlearn
