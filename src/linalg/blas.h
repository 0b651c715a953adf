#pragma once

// Products of row-major host matrices. Each runs on BLAS's current thread count.

#include "core/array.h"

namespace randlearn::linalg {

/// c = a · b
template <class T>
void multiply(In<T> a, In<T> b, View<T> c);

/// c = a · bᵀ
template <class T>
void multiply_nt(In<T> a, In<T> b, View<T> c);

/// c = aᵀ · b, or with `add` c += aᵀ · b.
template <class T>
void multiply_tn(In<T> a, In<T> b, View<T> c, bool add = false);

/// The lower triangle of c = aᵀ · a, likewise.
template <class T>
void gram_lower(In<T> a, View<T> c, bool add = false);

/// a = a · lowerᵀ, at half the cost of a full product.
template <class T>
void multiply_triangular(View<T> a, In<T> lower);

}  // namespace randlearn::linalg
