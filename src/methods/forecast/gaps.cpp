#include "methods/forecast/gaps.h"

#include <algorithm>
#include <cmath>

namespace randlearn::forecasting {
namespace {

constexpr double kSeasonsRemembered = 4;

}  // namespace

void fill_gaps(std::span<double> values, Index season) {
  const Index rows = std::ssize(values);
  const auto is_known = [](double value) { return !std::isnan(value); };
  if (std::ranges::all_of(values, is_known)) return;
  season = std::min(season, rows);
  const double least = *std::ranges::min_element(values);  // which passes over NaN
  // The usual change into each step of the season. A gap in the first season looks to the second.
  std::vector<double> changes(season);
  std::vector<double> counts(season);
  for (Index row = std::min(2 * season, rows - 1); row > 0 && season > 1; --row) {
    if (is_known(values[row] - values[row - 1]))
      changes[row % season] = values[row] - values[row - 1];
  }
  for (Index last = 0, row = 1; row < rows; ++row) {
    if (!is_known(values[row])) continue;
    if (row == last + 1 && season > 1) {
      double& count = counts[row % season];
      count = std::min(count + 1, kSeasonsRemembered);
      changes[row % season] =
          std::lerp(changes[row % season], values[row] - values[last], 1 / count);
    }
    double rest = values[row] - values[last];
    for (Index i = last + 1; i <= row; ++i) rest -= changes[i % season];
    double value = values[last];
    for (Index i = last + 1; i < row; ++i) {
      value += changes[i % season] + rest / static_cast<double>(row - last);
      values[i] = std::max(value, least);  // so that it keeps its sign
    }
    last = row;
  }
}

}  // namespace randlearn::forecasting
