#pragma once

#include <vector>

#include "methods/search/sample.h"

namespace randlearn {

struct ReadoutRules {
  Index rows = 0;  ///< Of the step.
  /// Whether to fit only the fold's own rows, and without censoring.
  bool rough = false;
};

struct FoldReadouts {
  /// For each fold's map: outputs × (features, and then the intercept), for standardised targets.
  std::vector<Matrix> coefficients;
  /// For the sample's held-out rows, each from a readout of its fold that did not see it.
  Array<float> held_out;
  double penalty = 0;
};

/// Ridge readouts for a map of each fold, from `first_fold` on, with the one penalty that serves
/// their held-out rows best. Each is then fitted again with those rows too.
FoldReadouts fit_readouts(Context& context, const Sample& sample, std::span<const FeatureMap> maps,
                          Index first_fold, const ReadoutRules& rules);

}  // namespace randlearn
