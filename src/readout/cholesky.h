#pragma once

#include "readout/solution.h"

namespace randlearn {

/// What is left of the floor of float32 sums for this solver. The errors of the blocks partly
/// cancel, and its float64 factorisation adds none.
double uncancelled_share(const Problem::Facts& facts);

/// Turns the sums of [features | 1] into the Cholesky factor of their ridge system, in place. The
/// intercept is one more unknown, without a penalty. It comes last, so that the leading part of the
/// factor is that of the features alone. False if the penalty is too small.
bool factor_ridge(Context& context, View<double> sums, double penalty);

/// Leave-one-out from a Cholesky factor L, for the attempt's rows, which `design` holds.
/// `solutions` has a row for each output, with the intercept last.
///
/// A row's leverage is ‖L⁻¹ · row‖². If the attempt allows, it is taken from probes.
template <class T>
LeaveOneOut score_by_factor(Design<T>& design, const Attempt& attempt, In<double> factor,
                            In<double> solutions);

/// Ridge regression with a fixed penalty: rows · features² for the Gram matrix, and as much again
/// for the leverages of the rows that are scored. Nothing if the headroom is too small.
template <class T>
std::optional<Readout> solve_by_cholesky(Backend<T>& backend, const Attempt& attempt);

}  // namespace randlearn
