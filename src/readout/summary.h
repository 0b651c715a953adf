#pragma once

#include <vector>

#include "readout/problem.h"
#include "readout/totals.h"

namespace randlearn {

/// Weighted means of the shifted features and of the targets.
struct Centre {
  double weight = 0;  ///< Of all rows.
  std::vector<double> features;
  std::vector<double> targets;
  std::vector<double> target_squares;  ///< The sum of each target's squared deviations.
};

/// About the Frobenius norm of the symmetric matrix with this lower triangle.
double symmetric_norm(In<double> lower);

/// The product of a design with itself: all that a ridge readout needs of the rows. Blocks are
/// multiplied in the design's precision and added up in float64.
class Summary {
 public:
  /// O(rows · features²). Products among the first `known` features are left out.
  template <class T>
  explicit Summary(Design<T>& design, Index known = 0);

  /// With the features rounded to bytes. `design` is that of the `positions`.
  Summary(const Problem& problem, const Positions& positions, Design<float>& design);

  /// A copy of totals that are a Gram matrix.
  Summary(const Totals& totals, const Problem::Facts& facts);

  [[nodiscard]] double weight() const { return sum(features_, features_); }

  /// The product of two of the design's columns, the first of which is not a known one.
  [[nodiscard]] double sum(Index i, Index j) const {
    return sums_(std::max(i, j) - known_, std::min(i, j));
  }

  /// The same once their means are taken off.
  [[nodiscard]] double centred(Index i, Index j) const {
    return sum(i, j) - sum(features_, i) * sum(features_, j) / weight();
  }

  /// The lower triangle, in the order of the design's columns, without the rows of the known.
  [[nodiscard]] View<double> sums() const { return sums_; }

  /// The Frobenius norm of the features' part, which sets its rounding error.
  [[nodiscard]] double norm() const { return symmetric_norm(sums_.corner(features_, features_)); }

  [[nodiscard]] Centre centre() const;

  /// Writes `unit` times a column's centred products with the features up to it. `out` may be that
  /// column's row of the sums.
  template <class T>
  void centre_row(const Centre& centre, Index col, double unit, T* out) const {
    const double* sums = sums_.row(col);
    const double* means = centre.features.data();
    const double total = sum(features_, col);
    for (Index j = 0; j < std::min(col + 1, features_); ++j)
      out[j] = static_cast<T>((sums[j] - total * means[j]) * unit);
  }

 private:
  Index features_;
  Index known_;
  Array<double> sums_;
};

/// The size below which eigenvalues are rounding error, for a Gram matrix of Frobenius norm `norm`
/// that was computed in `T`. Infinite if `T` cannot hold the matrix.
template <class T>
double gram_floor(const Problem::Facts& facts, double norm);

/// The same where the features are factorised without squaring them, in float64.
double factor_floor(const Problem::Facts& facts, double norm);

/// An eigenvalue below zero shows the rounding error itself. The floor is at least this many times
/// its size: with inputs of few values, errors add up instead of cancelling.
inline constexpr double kFloorPerDeficit = 3;

}  // namespace randlearn
