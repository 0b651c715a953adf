#pragma once

#include <vector>

#include "readout/active_system.h"

namespace randlearn {

/// A support vector machine for one output: minimises penalty / 2 · ‖β‖² + Σ weight · loss(r) over
/// β and an intercept, where r is a row's residual.
struct MarginProblem {
  Index output = 0;
  double penalty = 1;
  /// For regression, the loss is max(0, |r| − epsilon). Without it, it is the hinge loss: the same
  /// with an epsilon of 0, and only on the side of the target that faces the other class.
  std::optional<double> epsilon;
  double width = 1;  ///< The size of a typical residual, over which the loss is first smoothed.
  std::vector<double> start;  ///< β and the intercept.
};

struct MarginSolution {
  std::vector<double> coefficients;  ///< β and the intercept, on the shifted features.
  /// An estimate of each row's residual when it is left out. Beyond the margin it is not 0.
  std::vector<double> left_out;
  Positions support;
  bool converged = false;
};

/// By an augmented Lagrangian, whose subproblems are piecewise quadratic and take a few Newton
/// steps each. A step costs one or two passes over `design`, which holds all the rows, and a linear
/// system of just the rows near the margin. So the time is linear in the rows.
MarginSolution solve_margins(const Problem& problem, Design<double>& design,
                             const MarginProblem& margins);

}  // namespace randlearn
