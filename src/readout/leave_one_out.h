#pragma once

#include <span>
#include <vector>

#include "readout/spectrum.h"

namespace randlearn {

/// The sum of squared leave-one-out errors for each penalty, in the user's units. One pass over the
/// coordinates, and O(rows · rank · outputs) a penalty.
template <class T>
std::vector<double> leave_one_out_sums(const Spectrum<T>& spectrum, std::span<const double> scales,
                                       std::span<const double> penalties);

/// Fills in each row's weighted residuals and its slack.
template <class T>
void leave_one_out_rows(const Spectrum<T>& spectrum, double penalty, LeaveOneOut& loo);

}  // namespace randlearn
