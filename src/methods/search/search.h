#pragma once

#include "core/clock.h"
#include "data/training.h"
#include "methods/search/blend.h"
#include "randlearn/table.h"
#include "readout/readout.h"

namespace randlearn {

struct AutoModel {
  Blend blend;
  /// Of the blend, on rows that had no part in drawing its neurons or fitting its readouts.
  LeaveOneOut held_out;
  double offset = 0;  ///< On every output.
};

/// Fits members of several families, and blends those that earn a weight. The `time_budget` runs
/// from `start`. `groups` is one column or none.
AutoModel fit_auto(Context& context, const Training& training, const Table& groups,
                   const Options& options, Clock::time_point start, FitReport& report);

}  // namespace randlearn
