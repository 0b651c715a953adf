#pragma once

#include <span>

#include "randlearn/matrix.h"

namespace randlearn::forecasting {

/// Bridges each run of NaN with the changes that earlier seasons had there, and a straight line for
/// the rest. The first value and the last are known.
void fill_gaps(std::span<double> values, Index season);

}  // namespace randlearn::forecasting
