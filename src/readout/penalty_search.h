#pragma once

#include <span>
#include <vector>

namespace randlearn {

/// Penalties from `low` to `high`, evenly spaced in their logarithm, at least three to a decade.
std::vector<double> penalty_grid(double low, double high);

struct BestPenalty {
  double penalty;
  bool at_edge;
  double error;
};

/// The penalty with the lowest error, given the errors on such a grid.
///
/// The curve may have several valleys, and each is refined by Brent's method on log λ. The error is
/// analytic in log λ, so the search runs on the polynomial through the nearest grid points, and
/// needs no further pass over the rows.
BestPenalty best_penalty(std::span<const double> grid, std::span<const double> errors);

}  // namespace randlearn
