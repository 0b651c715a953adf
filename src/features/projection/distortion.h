#pragma once

#include "features/projection/projector.h"
#include "randlearn/projection.h"

namespace randlearn {

/// The Johnson-Lindenstrauss bound: the dimensions that keep the squared distances between so many
/// points within 1 ± epsilon. Not rounded.
double dimensions_needed(Index points, double epsilon);

/// The smallest epsilon of two decimals for which `dimensions` are enough, or 1 if there is none.
double epsilon_reached(Index points, Index dimensions);

/// Pairs of equal rows do not count. The rows must have been checked.
Distortion measure_distortion(Context& context, const Projector& projector, const Rows& rows,
                              std::uint64_t seed);

}  // namespace randlearn
