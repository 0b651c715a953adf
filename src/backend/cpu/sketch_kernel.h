#pragma once

#include "backend/cpu/lines.h"
#include "random/sketch.h"

namespace randlearn::cpu {

/// Applies a sketch that is not dense to the rows of `in`, on one thread. `scratch` is
/// aligned and holds `(sketch.padded + sketch.outputs) · kLineLanes` values.
template <class T>
void structured_sketch(const Sketch& sketch, In<T> in, View<T> out, T* scratch);

}  // namespace randlearn::cpu
