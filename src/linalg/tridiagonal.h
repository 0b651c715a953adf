#pragma once

#include <vector>

#include "core/array.h"
#include "core/context.h"

namespace randlearn::linalg {

/// A symmetric matrix as Q · T · Qᵀ, where Q is orthogonal and T is tridiagonal. 4/3 · n³.
template <class T>
class Tridiagonal {
 public:
  /// The lower triangle, whose entries are of moderate size, becomes the storage of Q.
  Tridiagonal(Context& context, View<T> lower);

  /// From a lower triangle in float64, which is destroyed. Its first steps take the largest
  /// eigenvalues out before the rest is rounded to `T`.
  Tridiagonal(Context& context, View<double> lower, View<T> storage);

  [[nodiscard]] const std::vector<double>& diagonal() const { return diagonal_; }
  [[nodiscard]] const std::vector<double>& beside() const { return beside_; }

  /// The Frobenius norm of the part that was reduced in `T`, which sets its rounding error.
  [[nodiscard]] double rounded_norm() const;

  /// O(n), by bisection.
  [[nodiscard]] double smallest_eigenvalue() const;

  /// Each row x becomes Qᵀ · x, or Q · x. 2 · n² a row.
  void to_basis(Context& context, View<T> rows) const { turn(context, rows, true); }
  void from_basis(Context& context, View<T> rows) const { turn(context, rows, false); }

 private:
  template <class U>
  void reduce_panel(View<U> a, int rows);
  void reduce_by_sweeps(Context& context, View<T> a, Index rest);
  void reduce(Context& context, Index left);
  void turn(Context& context, View<T> rows, bool forwards) const;

  View<T> reflectors_;  // the one in row j + 1 acts on the first j + 1 coordinates
  std::vector<double> diagonal_;
  std::vector<double> beside_;
  std::vector<T> tau_;
  Array<T> blocks_;  // a triangular factor for each panel of reflectors
  Index rounded_ = 0;
};

}  // namespace randlearn::linalg
