#include "methods/recurrent/readouts.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "methods/elm.h"
#include "readout/pruning.h"

namespace randlearn {

bool has_special_readout(const Options& options) {
  return is_compressive(options) || word_option(options, "readout") == "pruned";
}

Readout fit_state_readout(Context& context, const Problem& problem, const SequenceData& data,
                          std::optional<double> alpha, double mean_weight) {
  const Options& options = data.options;
  // Neighbouring steps are so alike that leaving one out means nothing, and that float32 hardly
  // ever holds their Gram matrix.
  RidgeSettings ridge{
      .seed = seed_option(options),
      .skip_float32 = data.per_step || word_option(options, "precision") == "float64"};
  if (alpha) ridge.penalty = std::min(*alpha / mean_weight, 1e300);
  if (data.per_step) ridge.loo_rows = 0;
  const Index features = problem.facts().features();
  if (word_option(options, "readout") == "pruned") {
    if (is_compressive(options)) fail<UsageError>("a pruned `readout` cannot have a `sketch` too");
    const std::vector<Index> kept = prune(context, problem, ridge.penalty).kept;
    const auto basis = Array<double>::zeros(std::ssize(kept), features);
    for (Index i = 0; i < basis.rows; ++i) basis(i, kept[i]) = 1;
    return fit_in_basis(context, problem, basis, ridge);
  }
  if (!is_compressive(options)) return fit_ridge(context, problem, ridge);
  if (!integer_option(options, "sketch_size"))
    fail<UsageError>("with a reservoir, `sketch_size` must be a number");
  return fit_compressive(context, problem, ridge, compressive_settings(options, features)).readout;
}

}  // namespace randlearn
