#pragma once

// cuBLAS and cuSOLVER on row-major device matrices. It mirrors src/linalg.

#include "backend/cuda/lane.h"

namespace randlearn::cuda {

/// c = a · bᵀ. With `coarse`, float32 operands may be rounded to TF32.
template <class T>
void multiply_nt(Lane& lane, In<T> a, In<T> b, View<T> c, bool coarse = false);

/// c = aᵀ · b
template <class T>
void multiply_tn(Lane& lane, In<T> a, In<T> b, View<T> c);

/// The lower triangle of c = aᵀ · a.
template <class T>
void gram_lower(Lane& lane, In<T> a, View<T> c);

/// c = a · lowerᵀ
template <class T>
void multiply_triangular(Lane& lane, In<T> a, In<T> lower, View<T> c);

/// Replaces a symmetric matrix, given by its lower triangle, with its eigenvectors in rows.
/// `values` is one row, and rises. `status` is one cell, which is 0 on success.
template <class T>
void eigen(Lane& lane, View<T> matrix, View<T> values, View<int> status);

}  // namespace randlearn::cuda
