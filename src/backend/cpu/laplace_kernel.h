#pragma once

#include "core/array.h"

namespace randlearn::cpu {

/// Replaces each squared distance s by exp(−√s). A value's result does not depend on its place.
void laplace_of_squares(View<float> squares);

}  // namespace randlearn::cpu
