#pragma once

#include <vector>

#include "core/array.h"
#include "core/context.h"

namespace randlearn::linalg {

/// Replaces the lower triangle by L, where the matrix is L · Lᵀ. False if it is not positive
/// definite.
bool cholesky(Context& context, View<double> lower);

/// Solves L · Lᵀ · x = b in place for each row b of `rows`.
void cholesky_solve(In<double> factor, View<double> rows);

/// Replaces each row b of `rows` by L⁻¹ · b, or with `transposed` by L⁻ᵀ · b.
template <class T>
void solve_lower(Context& context, In<T> lower, View<T> rows, bool transposed = false);

/// The smallest eigenvalue of L · Lᵀ, from above and roughly, by inverse iteration. O(n²).
double smallest_eigenvalue(In<double> factor);

/// The spectral radius of any square matrix, which is destroyed. O(n³).
double largest_eigenvalue_size(View<double> a);

/// Only the lower triangles are read and written.
template <class T>
Array<T> inverse_of_lower(Context& context, In<T> lower);

/// One step of a QR factorisation by blocks. `r_transposed` (lower triangular, zero at first) takes
/// in the rows whose transpose is `block_transposed`, which is destroyed.
void qr_update(Context& context, View<double> r_transposed, View<double> block_transposed);

/// a = left · diag(values) · right, with as many values, falling, as a's shorter side.
struct Svd {
  Array<double> left;
  std::vector<double> values;
  Array<double> right;
};

/// Destroys `a`.
Svd svd(Context& context, View<double> a);

/// Orthonormal rows that span the `count` leading right singular directions of a wide matrix,
/// which is destroyed.
Array<double> leading_row_space(Context& context, View<double> a, Index count);

}  // namespace randlearn::linalg
