#pragma once

#include <span>
#include <vector>

#include "data/training.h"
#include "readout/readout.h"

namespace randlearn {

/// rows × outputs: each row's standardised targets, as predicted without it. `loo` covers all rows.
Array<float> left_out_predictions(const Training& training, const LeaveOneOut& loo);

struct Stacking {
  std::vector<double> weights;  ///< None negative, and not all zero.
  /// Of the weighted sum. Each row's weights come from other rows, so it is not flattered by them.
  LeaveOneOut loo;
};

/// Weighs models by non-negative least squares on their left-out predictions. If none is better
/// than a constant, the one with the lowest of `errors` stands alone. Several targets count in
/// their own units, or `evenly` by their deviations.
Stacking stack(Context& context, const Training& training,
               std::span<const View<const float>> predictions, std::span<const double> errors,
               bool evenly = false);

}  // namespace randlearn
