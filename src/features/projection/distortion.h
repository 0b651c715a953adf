#pragma once

#include "features/projection/projector.h"
#include "randlearn/projection.h"

namespace randlearn {

/// Pairs of equal rows do not count. The rows must have been checked.
Distortion measure_distortion(Context& context, const Projector& projector, const Rows& rows,
                              std::uint64_t seed);

}  // namespace randlearn
