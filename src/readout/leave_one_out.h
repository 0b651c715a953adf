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

/// The same for all of a problem's rows, of which the spectrum scores some. Only the ratio of
/// left-out to fitted error is taken from those, because it varies far less than either.
template <class T>
std::vector<double> estimated_sums(const Spectrum<T>& spectrum, const Problem::Facts& facts,
                                   std::span<const double> penalties);

/// Of a spectrum in the primal form.
template <class T>
Scoring scoring_of(const Spectrum<T>& spectrum, std::span<const double> penalties);

/// The sums for the rows of any design of the same features.
template <class T>
std::vector<double> leave_one_out_sums(DesignPtr<T> design, const Scoring& scoring,
                                       std::span<const double> scales);

/// Fills in each row's weighted residuals and its slack.
template <class T>
void leave_one_out_rows(const Spectrum<T>& spectrum, double penalty, LeaveOneOut& loo);

}  // namespace randlearn
