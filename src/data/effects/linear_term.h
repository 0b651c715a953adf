#pragma once

#include "core/context.h"
#include "data/effects/parts.h"
#include "data/encoder.h"

namespace randlearn::effects {

/// A ridge fit on the table's ordinary inputs. It is no part of the model, but takes out of the
/// residuals what those inputs explain, so that effects are sharper and do not repeat it.
class LinearTerm {
 public:
  /// O(rows · inputs²), for at most 128 of the inputs: those that go best with the `aims`.
  LinearTerm(Context& context, const EncodedTable& table, const Parts& parts,
             const std::vector<LaneVector>& aims);

  /// Fits one output again, and updates its residuals.
  void refit(ThreadPool& pool, Index output, LaneVector& residuals);

 private:
  void factorise(Context& context);

  const Parts& parts_;
  std::vector<float> roots_;  // of the weights
  Array<float> x_;            // [inputs | 1], each row times its root
  double penalty_ = 0;
  std::array<Array<double>, kLanes> factors_;
  std::vector<Matrix> coefficients_;  // for each output, lanes × inputs
};

}  // namespace randlearn::effects
