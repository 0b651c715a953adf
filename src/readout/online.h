#pragma once

#include <span>
#include <vector>

#include "core/array.h"

namespace randlearn {

/// Recursive least squares, on a square root S of the inverse Gram matrix P = Sᵀ · S (Potter's
/// form), which rounding cannot make indefinite.
class RecursiveLeastSquares {
 public:
  RecursiveLeastSquares(Index features, double penalty, double forgetting);

  /// Takes in a row, and returns what a unit of its error adds to each coefficient. The result
  /// lasts until the next call. O(features²), without allocating.
  std::span<const double> gain(std::span<const double> features);

 private:
  Array<double> root_;
  std::vector<double> turned_;
  std::vector<double> gain_;
  double forgetting_;
  double trace_;
  double most_trace_;
};

}  // namespace randlearn
