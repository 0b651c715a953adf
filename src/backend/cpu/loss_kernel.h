// The derivatives of the losses that take exponentials, as `Loss::slopes` gives them.
#pragma once

#include "core/array.h"

namespace randlearn::cpu {

/// `values` may be null.
void logistic_slopes(In<float> targets, In<float> sums, View<float> gradients,
                     View<float> curvatures, float* values);

void tweedie_slopes(float power, In<float> targets, In<float> sums, View<float> gradients,
                    View<float> curvatures);

}  // namespace randlearn::cpu
