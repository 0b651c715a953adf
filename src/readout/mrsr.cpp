#include "readout/mrsr.h"

#include <cmath>

namespace randlearn {
namespace {

// The fit moves in a straight line to the least-squares fit on the taken features. With a share t
// of the way still to go, their scores are t · level, and another feature's is ‖end + t · (now −
// end)‖. This is the t at which the two meet: the difference is convex, so there is just one.
double meeting_point(std::span<const double> now, std::span<const double> end, double level) {
  double square = 0;
  double cross = 0;
  double curvature = level * level;
  for (std::size_t k = 0; k < now.size(); ++k) {
    const double change = now[k] - end[k];
    square += end[k] * end[k];
    cross += end[k] * change;
    curvature -= change * change;
  }
  if (square == 0) return 0;
  const double root = std::sqrt(std::max(0.0, cross * cross + curvature * square));
  const double share = cross > 0 ? (cross + root) / curvature : square / (root - cross);
  return share >= 0 && share < 1 ? share : 1;
}

}  // namespace

void rank_by_mrsr(Context& context, Elimination& fit, const std::vector<double>& floors,
                  Index most) {
  const Index features = std::ssize(floors);
  Matrix now(features, std::ssize(fit.correlations(0)));  // with the moving fit's residuals
  std::vector<double> lengths(features);
  double level = 0;
  for (Index j = 0; j < features; ++j) {
    if (fit.remainder(j) <= floors[j]) continue;
    lengths[j] = std::sqrt(fit.remainder(j));
    std::copy_n(fit.correlations(j).data(), now.cols(), now.row(j).data());
    const double* row = now.row(j).data();
    level = std::max(level, std::sqrt(dot(row, row, now.cols())) / lengths[j]);
  }

  for (Index step = 0; step < most; ++step) {
    context.report("ranking", static_cast<double>(step) / static_cast<double>(most));
    Index next = -1;
    double left = -1;
    for (const Index j : fit.others()) {
      if (fit.remainder(j) <= floors[j]) continue;
      const double share = meeting_point(now.row(j), fit.correlations(j), level * lengths[j]);
      if (share <= left) continue;
      left = share;
      next = j;
    }
    if (next < 0) return;
    level *= left;
    for (const Index j : fit.others()) {
      const std::span<const double> end = fit.correlations(j);
      for (Index k = 0; k < now.cols(); ++k) now(j, k) = end[k] + left * (now(j, k) - end[k]);
    }
    fit.take(next);
  }
}

}  // namespace randlearn
