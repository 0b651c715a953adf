#pragma once

// Auto's steps of stages. As with the other families, no draw sees the held-out rows of its fold.

#include "features/bins.h"
#include "methods/search/families.h"

namespace randlearn {

/// The variables of each fold, for steps of so many rows. The result owes nothing to the number of
/// threads, since the least change in a bin would lead to other stages.
std::vector<BinnedRows> bin_rows(ThreadPool& pool, const Sample& sample, Index rows);

/// Whether there is time for more stages, given the seconds that it would then take to finish.
using GoesOn = std::function<bool(double)>;

/// Draws stages for all folds, a few at a time, until the held-out error has stopped falling, the
/// step has its width, or time is up. It keeps those up to the lowest error, and sets the step's
/// width to the number drawn.
StepMembers fit_stages(ThreadPool& pool, const Sample& sample, std::span<const BinnedRows> binned,
                       RecipeStep& step, std::span<const Stream> streams, const GoesOn& goes_on);

}  // namespace randlearn
