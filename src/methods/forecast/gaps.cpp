#include "methods/forecast/gaps.h"

#include <algorithm>
#include <cmath>

namespace randlearn {
namespace {

constexpr double kSeasonsRemembered = 4;

void fill(std::vector<double>& values, Index season) {
  const Index rows = std::ssize(values);
  const auto is_known = [](double value) { return !std::isnan(value); };
  const auto start = std::find_if(values.begin(), values.end(), is_known);
  const double least = *std::min_element(start, values.end());  // which passes over NaN
  std::fill(values.begin(), start, *start);
  // The usual change into each step of the season. A gap in the first season looks to the second.
  std::vector<double> changes(season);
  std::vector<double> counts(season);
  for (Index row = std::min(2 * season, rows - 1); row > 0 && season > 1; --row) {
    if (is_known(values[row] - values[row - 1]))
      changes[row % season] = values[row] - values[row - 1];
  }
  for (Index last = start - values.begin(), row = last + 1; row < rows; ++row) {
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

}  // namespace

Matrix without_gaps(Matrix series, Index season) {
  std::vector<double> values(series.rows());
  for (Index k = 0; k < series.cols(); ++k) {
    for (Index i = 0; i < series.rows(); ++i) values[i] = series(i, k);
    fill(values, std::min(season, series.rows()));
    for (Index i = 0; i < series.rows(); ++i) series(i, k) = values[i];
  }
  return series;
}

}  // namespace randlearn
