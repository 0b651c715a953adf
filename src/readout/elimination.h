#pragma once

#include <span>
#include <vector>

#include "core/thread_pool.h"

namespace randlearn {

/// Least squares that takes in one feature at a time: a Cholesky factorisation whose caller picks
/// the pivots.
class Elimination {
 public:
  /// `gram` is a lower triangle, and must outlive this. `correlations`, features × outputs, has the
  /// products of the features with the targets. At most `most` features can be taken.
  Elimination(ThreadPool& pool, In<double> gram, Matrix correlations, Index most);

  /// For a feature that is not taken: the squared length of what the taken ones leave of it, and
  /// its products with their residuals.
  [[nodiscard]] double remainder(Index feature) const { return remainders_[feature]; }
  [[nodiscard]] std::span<const double> correlations(Index feature) const {
    return correlations_.row(feature);
  }

  /// The remainder counts as `least` if rounding has made it smaller. O(features · taken).
  void take(Index feature, double least = 0);

  [[nodiscard]] std::span<const Index> taken() const { return std::span(order_).first(count_); }
  [[nodiscard]] std::span<const Index> others() const { return std::span(order_).subspan(count_); }

  /// In the order taken: the lower triangle L of their Gram matrix L · Lᵀ, and L⁻¹ · correlations.
  [[nodiscard]] View<double> factor() const { return factor_.corner(count_, count_); }
  [[nodiscard]] In<double> loads() const { return loads_.row_range(0, count_); }

 private:
  ThreadPool& pool_;
  View<const double> gram_;
  Matrix correlations_;
  std::vector<double> remainders_;
  std::vector<Index> order_;  // of the rows of factor_, with the taken features first
  Index count_ = 0;
  Array<double> factor_;
  Array<double> loads_;
};

}  // namespace randlearn
