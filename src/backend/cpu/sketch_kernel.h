#pragma once

#include "core/array.h"
#include "random/sketch.h"

namespace randlearn::cpu {

/// The rows that the kernel maps at once, one in each SIMD lane: 64 bytes of them.
template <class T>
inline constexpr Index kSketchLanes = 64 / sizeof(T);

/// Applies a sketch that is not dense to the rows of `in`, on one thread. `scratch` is
/// aligned and holds `(sketch.padded + sketch.outputs) · kSketchLanes` values.
template <class T>
void structured_sketch(const Sketch& sketch, In<T> in, View<T> out, T* scratch);

}  // namespace randlearn::cpu
