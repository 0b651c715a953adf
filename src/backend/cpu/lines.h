#pragma once

// Kernels that put rows across the SIMD lanes keep a cache line for each coordinate.

#include "core/array.h"

namespace randlearn::cpu {

template <class T>
inline constexpr Index kLineLanes = 64 / sizeof(T);

/// As `transpose`, in vector registers.
template <class T>
void transpose_fast(In<T> from, View<T> to);

/// Column k of `kLineLanes` goes to `rows[k]`.
template <class T>
void scatter_lines(In<T> lines, T* const* rows);

}  // namespace randlearn::cpu
