#include "readout/penalty_search.h"

#include <algorithm>
#include <cmath>

#include "readout/solution.h"

namespace randlearn {
namespace {

// For which an error that falls at the end of a grid is taken to go on falling.
constexpr double kDecadesBeyond = 3;

struct Point {
  double x;
  double y;
};

// Lagrange's polynomial through (i, values[i]).
double interpolate(std::span<const double> values, double x) {
  double sum = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    double term = values[i];
    for (Index j = 0; j < std::ssize(values); ++j) {
      if (j != i) term *= (x - static_cast<double>(j)) / static_cast<double>(i - j);
    }
    sum += term;
  }
  return sum;
}

// The step from `a` to the vertex of the parabola through three points; not finite if they align.
double step_to_vertex(Point a, Point b, Point c) {
  const double r = (a.x - b.x) * (a.y - c.y);
  const double q = (a.x - c.x) * (a.y - b.y);
  return ((a.x - c.x) * q - (a.x - b.x) * r) / (2 * (r - q));
}

// Brent's minimiser: parabolic steps while they shrink fast enough, and golden sections otherwise.
template <class Function>
Point brent(const Function& function, double low, double start, double high) {
  constexpr double kGolden = 0.3819660112501051;
  constexpr double kTolerance = 1e-6;
  Point best{start, function(start)};
  Point second = best;
  Point third = best;
  double step = 0;
  double earlier_step = 0;
  while (std::max(best.x - low, high - best.x) > 2 * kTolerance) {
    const double parabolic = step_to_vertex(best, second, third);
    const double longer_side = (best.x < (low + high) / 2 ? high : low) - best.x;
    const bool trusted = std::abs(parabolic) < std::abs(earlier_step) / 2 &&
                         best.x + parabolic > low + kTolerance &&
                         best.x + parabolic < high - kTolerance;
    earlier_step = trusted ? step : longer_side;
    step = trusted ? parabolic : kGolden * longer_side;
    const double x =
        best.x + (std::abs(step) < kTolerance ? std::copysign(kTolerance, longer_side) : step);
    const Point next{x, function(x)};
    if (next.y < best.y) {
      (x < best.x ? high : low) = best.x;
      third = second;
      second = best;
      best = next;
      continue;
    }
    (x < best.x ? low : high) = x;
    if (next.y <= second.y || second.x == best.x) {
      third = second;
      second = next;
    } else if (next.y <= third.y || third.x == best.x || third.x == second.x) {
      third = next;
    }
  }
  return best;
}

// The lowest point within a step of grid point `centre`, in grid steps.
Point refine(std::span<const double> logs, Index centre) {
  const Index reach = std::min({Index{4}, centre, std::ssize(logs) - 1 - centre});
  const auto near = logs.subspan(centre - reach, 2 * reach + 1);
  const auto middle = static_cast<double>(reach);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (reach == 0 || !std::all_of(near.begin(), near.end(), finite)) {
    return {static_cast<double>(centre), logs[centre]};
  }
  const auto curve = [&](double x) { return interpolate(near, x); };
  Point found = brent(curve, middle - 1, middle, middle + 1);
  // In a flat valley, rounding decides where the search stops. A wide parabola is steadier.
  const auto at = [&](double x) { return Point{x, curve(x)}; };
  const double polish = step_to_vertex(found, at(found.x - 1e-3), at(found.x + 1e-3));
  if (std::abs(polish) < 1e-3) found.x += polish;
  return {found.x - middle + static_cast<double>(centre), found.y};
}

}  // namespace

std::vector<double> penalty_grid(double low, double high) {
  const double decades = std::log10(high) - std::log10(low);
  const double steps = std::max(4.0, std::ceil(3 * decades));
  std::vector<double> grid(static_cast<std::size_t>(steps) + 1);
  for (std::size_t i = 0; i < grid.size(); ++i) {
    grid[i] = low * std::pow(10, decades * static_cast<double>(i) / steps);
  }
  return grid;
}

BestPenalty best_penalty(std::span<const double> grid, std::span<const double> errors) {
  const Index last = std::ssize(grid) - 1;
  std::vector<double> logs;
  for (const double error : errors) logs.push_back(std::isnan(error) ? HUGE_VAL : std::log(error));
  // Of equal errors the largest penalty wins, and so does one that is equal but for rounding.
  Point best{static_cast<double>(last), logs[last]};
  for (Index i = last - 1; i >= 0; --i) {
    if (logs[i] > logs[i + 1] || (i > 0 && logs[i] > logs[i - 1])) continue;
    const Point valley = refine(logs, i);
    if (valley.y < best.y - 1e-12) best = valley;
  }
  return {grid[0] * std::pow(grid[1] / grid[0], best.x),
          best.x == 0 || best.x == static_cast<double>(last), std::exp(best.y),
          best.x == static_cast<double>(last)};
}

PenaltySearch::PenaltySearch(const Attempt& attempt, double floor, double smallest, double largest)
    : least_safe_(attempt.least_headroom * floor - smallest),
      noise_(attempt.noise),
      tolerance_(attempt.tolerance) {
  if (noise_ > 0 && attempt.least_headroom > 0) least_safe_ = std::max(least_safe_, noise_ / 2);
  const double lowest = std::max(lowest_penalty(floor, smallest), kLeastOfNoise * noise_) + noise_;
  grid_ = penalty_grid(lowest, 100 * std::max(largest, lowest));
  for (const double penalty : grid_) penalties_.push_back(penalty - noise_);
}

bool PenaltySearch::plainly_needs_more(const std::function<double(double)>& generalised) const {
  return least_safe_ > 0 &&
         generalised(least_safe_) < 0.96 * generalised(4 * (least_safe_ + noise_) - noise_);
}

std::optional<BestPenalty> PenaltySearch::best(std::span<const double> errors) const {
  BestPenalty best = best_penalty(grid_, errors);
  if (best.penalty - noise_ < least_safe_) {
    const auto first = std::ranges::lower_bound(penalties_, least_safe_) - penalties_.begin();
    if (tolerance_ == 0 || first + 2 > std::ssize(grid_)) return std::nullopt;
    const BestPenalty safe = best_penalty(std::span(grid_).subspan(first), errors.subspan(first));
    double gain = std::log(safe.error / best.error);
    if (best.at_edge)
      gain += kDecadesBeyond * std::log(errors[1] / errors[0]) / std::log10(grid_[1] / grid_[0]);
    if (!(gain <= tolerance_)) return std::nullopt;
    best = safe;
  }
  best.penalty -= noise_;
  return best;
}

}  // namespace randlearn
