#pragma once

// From a plan to a model, by passes over rows that may be anywhere.

#include "fit/sums/pass.h"

namespace randlearn {

/// The pass that reduces the rows for each map, on its first rung.
Pass first_pass(const Plan& plan, Index now);

/// Such a pass and its answer: all that is needed of the rows, besides their sample.
struct Sums {
  Pass pass;
  Tally tally;
};

/// Runs as many passes as rounding and the solver call for. The `options` are the plan's, with the
/// machine's. If it gets to the sums of all maps, it leaves them in `kept`.
ModelParts solve_by_passes(Context& context, const Plan& plan, Survey& survey,
                           const Options& options, const RunPass& run,
                           std::optional<Sums>* kept = nullptr);

/// For rows that cannot be seen again. The `options` may have another `alpha` than the plan's.
ModelParts solve_from_sums(Context& context, const Plan& plan, Survey& survey,
                           const Options& options, const Sums& sums);

}  // namespace randlearn
