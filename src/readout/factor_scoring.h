#pragma once

#include "readout/solution.h"

namespace randlearn {

/// Leave-one-out from a Cholesky factor L, for the attempt's rows, which `design` holds.
/// `solutions` has a row for each output, with the intercept last.
///
/// A row's leverage is ‖L⁻¹ · row‖², which costs as much as the Gram matrix. If the attempt allows,
/// it is taken from a random projection of that vector, and exactly only where it matters.
template <class T>
LeaveOneOut score_by_factor(Design<T>& design, const Attempt& attempt, In<double> factor,
                            In<double> solutions);

}  // namespace randlearn
