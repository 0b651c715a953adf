#pragma once

#include "readout/spectrum.h"

namespace randlearn {

/// Ridge regression from a spectrum, with the attempt's penalty or the one with the lowest
/// leave-one-out error. Nothing if the headroom is too small.
template <class T>
std::optional<Readout> solve_by_spectrum(const Spectrum<T>& spectrum, const Attempt& attempt);

/// For the rows of any design of the same features: the sum of squared leave-one-out errors for
/// each penalty, in the user's units.
template <class T>
std::vector<double> leave_one_out_sums(DesignPtr<T> design, const Scoring& scoring,
                                       std::span<const double> scales);

}  // namespace randlearn
