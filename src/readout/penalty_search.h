#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace randlearn {

struct Attempt;

inline constexpr std::string_view kNothingLearnt =
    "the best `alpha` is at the upper edge of its range: the model is no better than a constant";

/// Penalties from `low` to `high`, evenly spaced in their logarithm, at least three to a decade.
std::vector<double> penalty_grid(double low, double high);

struct BestPenalty {
  double penalty;
  bool at_edge;
  double error;
  bool is_highest;  ///< Of the grid.
};

/// The penalty with the lowest error, given the errors on such a grid.
///
/// The curve may have several valleys, and each is refined by Brent's method on log λ. The error is
/// analytic in log λ, so the search runs on the polynomial through the nearest grid points, and
/// needs no further pass over the rows.
BestPenalty best_penalty(std::span<const double> grid, std::span<const double> errors);

/// Below this penalty a spectrum is rounding error, or nothing changes any more.
inline double lowest_penalty(double floor, double smallest) {
  return smallest > 2 * floor ? 1e-6 * smallest : floor / 2;
}

/// Sums of bytes get at least this share of their noise as a penalty, since the inputs' values may
/// be too few for the noise to reach every direction.
inline constexpr double kLeastOfNoise = 0.125;

/// The penalties that an attempt tries on a Gram matrix, and its choice among them.
class PenaltySearch {
 public:
  /// From the matrix's rounding floor and the ends of its spectrum.
  PenaltySearch(const Attempt& attempt, double floor, double smallest, double largest);

  [[nodiscard]] const std::vector<double>& penalties() const { return penalties_; }

  /// Whether `generalised`, an error that needs no pass over the rows, is still falling so fast at
  /// the least safe penalty that scoring is a waste. A few rows cannot hide such a fall from it.
  [[nodiscard]] bool plainly_needs_more(const std::function<double(double)>& generalised) const;

  /// The best that leaves the attempt its headroom. Nothing if lower ones would gain more than its
  /// tolerance, counting some more decades where the errors still fall at the end.
  [[nodiscard]] std::optional<BestPenalty> best(std::span<const double> errors) const;

 private:
  std::vector<double> grid_;  // with the noise
  std::vector<double> penalties_;
  double least_safe_;
  double noise_;
  double tolerance_;
};

}  // namespace randlearn
