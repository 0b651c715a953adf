#pragma once

#include "readout/descent.h"
#include "readout/folds.h"

namespace randlearn {

struct LossFold : ProblemFold {
  Directions directions = {};  ///< Of its features.
};

/// All the rows of which a fold's problem has a sample.
struct AllRows {
  double weight;  ///< In the unit of the sample's weights.
  std::function<Slope(const Loss&, const Matrix& solution)> slope;
  /// Whether the held rows can be taken out of them, which they cannot if they have copies there.
  bool separable = true;
};

struct LossFoldRules {
  LossPtr loss;
  const Responses& responses;          ///< By the positions of the problems.
  std::optional<double> penalty = {};  ///< Nothing to tune it.
  double usual_penalty = 1e-3;         ///< As in `FoldRules`.
  bool tunes = true;
  /// Whether the first fold alone learns from its held rows too, and so gives the only readout.
  bool one_readout = false;
  bool single = true;            ///< Whether the features are in float32.
  const AllRows* all = nullptr;  ///< With one readout, which then learns from them.
};

struct LossReadouts {
  std::vector<Readout> readouts;
  Matrix held_out;  ///< The sums of each fold's held rows in turn, from a fit without them.
  LossPtr loss;     ///< With the width that the errors called for.
};

/// As `fit_folds`, for any loss. The penalties are tried from a high one down, so that each starts
/// from the solution of the last. A fold that holds out no rows is judged by its own.
LossReadouts fit_loss_folds(Context& context, std::span<const LossFold> folds,
                            const LossFoldRules& rules);

}  // namespace randlearn
