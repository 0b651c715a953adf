#pragma once

#include "randlearn/matrix.h"

namespace randlearn {

/// Bridges each run of NaN with the changes that earlier seasons had there, and a straight line for
/// the rest. Every channel ends with a value.
Matrix without_gaps(Matrix series, Index season);

}  // namespace randlearn
