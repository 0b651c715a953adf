#include "methods/recurrent/readouts.h"

#include "readout/pruning.h"

namespace randlearn {

Readout fit_state_readout(Context& context, const Problem& problem, const SequenceData& data,
                          std::optional<double> alpha, double mean_weight) {
  const ReservoirOptions& options = data.options;
  // Neighbouring steps are so alike that leaving one out means nothing, and that float32 hardly
  // ever holds their Gram matrix.
  RidgeSettings ridge{
      .seed = options.ridge.seed,
      .skip_float32 = data.per_step || options.ridge.precision == Precision::float64};
  if (alpha) ridge.penalty = std::min(*alpha / mean_weight, 1e300);
  if (data.per_step) ridge.loo_rows = 0;
  const Index features = problem.facts().features();
  if (options.pruned) {
    const std::vector<Index> kept = prune(context, problem, ridge.penalty).kept;
    const auto basis = Array<double>::zeros(std::ssize(kept), features);
    for (Index i = 0; i < basis.rows; ++i) basis(i, kept[i]) = 1;
    return fit_in_basis(context, problem, basis, ridge);
  }
  if (!options.ridge.sketch) return fit_ridge(context, problem, ridge);

  return fit_compressive(context, problem, ridge, options.ridge.compressive(features)).readout;
}

}  // namespace randlearn
