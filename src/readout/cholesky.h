#pragma once

#include "readout/solution.h"

namespace randlearn {

/// Turns the sums of [features | 1] into the Cholesky factor of their ridge system, in place. The
/// intercept is one more unknown, without a penalty. It comes last, so that the leading part of the
/// factor is that of the features alone. False if the penalty is too small.
bool factor_ridge(Context& context, View<double> sums, double penalty);

/// Ridge regression with a fixed penalty: rows · features² for the Gram matrix, and as much again
/// for the leverages of the rows that are scored. Nothing if the headroom is too small.
template <class T>
std::optional<Readout> solve_by_cholesky(Backend<T>& backend, const Attempt& attempt);

}  // namespace randlearn
