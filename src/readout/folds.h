#pragma once

#include <span>

#include "data/censoring.h"
#include "readout/readout.h"

namespace randlearn {

/// A problem, and how its rows divide into those to learn from and those that judge.
struct ProblemFold {
  std::shared_ptr<const Problem> problem;
  Positions learning;
  Positions held;
};

struct FoldRules {
  const Censoring& range;  ///< Of the standardised targets. Predictions are judged within it.
  const Censoring* censoring = nullptr;
  double usual_penalty = 1e-3;  ///< As a share of a feature's sum of squares.
  bool tunes = true;
  bool refits = true;        ///< Whether each readout in the end learns from its held rows too.
  bool independent = false;  ///< Whether the rows are, so that leave-one-out holds.
  bool bytes = false;        ///< Whether features with bounds are summed as bytes.
};

struct FoldReadouts {
  std::vector<Readout> readouts;
  /// For the held rows of each fold in turn, from a readout that did not see the row's target.
  Array<float> held_out;
};

/// A ridge readout for each fold, with the one penalty that serves their held rows best. The sums
/// are taken once, and each penalty that is tried costs a Cholesky factor a fold.
FoldReadouts fit_folds(Context& context, std::span<const ProblemFold> folds,
                       const FoldRules& rules);

}  // namespace randlearn
