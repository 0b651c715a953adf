#pragma once

// The inner loop of a reduction to tridiagonal form. LAPACK delays its updates to use BLAS, whose
// products with a vector stay on one thread. Where the matrix fits in the caches, it is
// faster to update and multiply in one sweep, with each thread keeping to its own rows.

#include "core/array.h"

namespace randlearn::linalg {

/// Each vector has room for whole cache lines, and is finite there.
template <class T>
struct Reflection {
  const T* v;
  const T* w;
  const T* next;
};

inline constexpr Index kReflectedRows = 4;  ///< In a band.

/// Takes v · wᵀ + w · vᵀ off a symmetric matrix, and adds its product with `next` to `product`.
/// Both concern only the entries below the diagonal, in every `step`th band of rows from band
/// `first` on. Up to a cache line beyond those entries is cleared.
template <class T>
void reflect_bands(View<T> a, Index first, Index step, const Reflection<T>& by, T* product);

}  // namespace randlearn::linalg
