#pragma once

#include <vector>

#include "core/array.h"
#include "core/context.h"

namespace randlearn {

/// A least-squares problem min ‖A·x − b‖ with few unknowns, reduced to a triangle as its rows
/// arrive. Unlike normal equations, that keeps nearly equal columns apart.
class TallProblem {
 public:
  explicit TallProblem(Index unknowns)
      : factor_(Array<double>::zeros(unknowns + 1, unknowns + 1)) {}

  /// Takes in the rows whose transpose is `columns`, with b last. They are destroyed.
  void add(Context& context, View<double> columns);
  void add(Context& context, const TallProblem& other);

  /// The solution with x ≥ 0, by Lawson and Hanson's active-set method.
  [[nodiscard]] std::vector<double> solve_non_negative(Context& context) const;

  /// Holds one unknown at 0.
  void exclude(Index unknown) { std::fill_n(factor_.row(unknown), factor_.cols, 0.0); }

 private:
  Array<double> factor_;  // row j is column j of [A | b], in an orthonormal basis
};

}  // namespace randlearn
