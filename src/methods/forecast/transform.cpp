#include "methods/forecast/transform.h"

#include <fmt/core.h>

#include <cmath>

namespace randlearn {
namespace {

// A transformed value is the sum of these weights times the values so many rows back.
std::vector<std::pair<Index, double>> terms_of(const std::vector<Index>& lags) {
  std::vector<std::pair<Index, double>> terms = {{0, 1}};
  for (const Index lag : lags) {
    for (const auto& [back, weight] : std::vector(terms)) terms.emplace_back(back + lag, -weight);
  }
  return terms;
}

}  // namespace

Index Transform::reach() const { return std::accumulate(lags.begin(), lags.end(), Index{0}); }

Matrix Transform::apply(In<double> series) const {
  Matrix result(series.rows - reach(), series.cols);
  for (const auto& [back, weight] : terms_of(lags)) {
    const In<double> values = series.row_range(reach() - back, result.rows());
    for (Index i = 0; i < values.rows; ++i) {
      for (Index k = 0; k < values.cols; ++k)
        result(i, k) += weight * (logarithm ? std::log(values(i, k)) : values(i, k));
    }
  }
  return result;
}

Matrix Transform::restore(In<double> past, In<double> transformed) const {
  const auto terms = terms_of(lags);
  Matrix result = matrix_of(transformed);
  for (Index i = 0; i < result.rows(); ++i) {
    for (const auto& [back, weight] : std::span(terms).subspan(1)) {
      for (Index k = 0; k < result.cols(); ++k) {
        const double earlier = back <= i ? result(i - back, k) : past(past.rows + i - back, k);
        result(i, k) -= weight * (back > i && logarithm ? std::log(earlier) : earlier);
      }
    }
  }
  for (Index i = 0; logarithm && i < result.rows(); ++i) {
    for (double& value : result.row(i)) value = std::exp(std::min(value, 300.0));
  }
  return result;
}

std::string Transform::words() const {
  std::string text = logarithm ? "the logarithm" : "the value";
  for (const Index lag : lags)
    text = fmt::format("the change over {} step{} of {}", lag, lag > 1 ? "s" : "", text);
  return text;
}

std::vector<Transform> transforms_for(Index rows, Index season, bool positive) {
  std::vector<std::vector<Index>> choices = {{}, {1}};
  if (season > 1 && rows >= 3 * season + 8) choices.insert(choices.end(), {{season}, {season, 1}});
  std::vector<Transform> transforms;
  for (const std::vector<Index>& lags : choices) {
    transforms.push_back({false, lags});
    if (positive) transforms.push_back({true, lags});
  }
  return transforms;
}

Index find_season(In<double> series) {
  constexpr Index kLongest = 400;
  const Index rows = std::min<Index>(series.rows - 1, 10000);
  const Matrix changes =
      Transform{false, {1}}.apply(series.row_range(series.rows - rows - 1, rows + 1));
  std::vector<double> column(rows);
  Index season = 1;
  double bar = std::max(0.3, 3.5 / std::sqrt(rows));
  for (Index k = 0; k < series.cols; ++k) {
    for (Index i = 0; i < rows; ++i) column[i] = changes(i, k);
    const double mean =
        std::accumulate(column.begin(), column.end(), 0.0) / static_cast<double>(rows);
    for (double& value : column) value -= mean;
    std::vector<double> sums(std::min(kLongest, rows / 3) + 2);
    for (Index lag = 0; lag < std::ssize(sums); ++lag)
      sums[lag] = dot(column.data(), column.data() + lag, rows - lag);
    for (Index lag = 2; lag + 1 < std::ssize(sums); ++lag) {
      if (sums[lag] <= std::max({bar * sums[0], sums[lag - 1], sums[lag + 1]})) continue;
      season = lag;
      bar = 1.2 * sums[lag] / sums[0];  // or a multiple would win by chance
    }
  }
  return season;
}

}  // namespace randlearn
