#pragma once

#include <vector>

#include "readout/problem.h"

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
  /// O(rows · features²).
  template <class T>
  explicit Summary(Design<T>& design);

  [[nodiscard]] double weight() const { return sums_(features_, features_); }

  /// The lower triangle, in the order of the design's columns.
  [[nodiscard]] View<double> sums() const { return sums_; }

  /// The Frobenius norm of the features' part, which sets its rounding error.
  [[nodiscard]] double norm() const { return symmetric_norm(sums_.corner(features_, features_)); }

  [[nodiscard]] Centre centre() const;

 private:
  Index features_;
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
