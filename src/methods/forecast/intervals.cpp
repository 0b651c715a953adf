#include "methods/forecast/intervals.h"

#include <cmath>

namespace randlearn {
namespace {

constexpr Index kQuantiles = 201;

double quantile(const std::vector<double>& sorted, double level) {
  const double place = level * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

// The nearest rising sequence, by pooling neighbours that fall.
void make_rising(std::vector<double>& values) {
  std::vector<std::pair<double, double>> pools;  // a mean, and its count
  for (const double value : values) {
    pools.emplace_back(value, 1);
    while (pools.size() > 1 && pools.end()[-2].first > pools.back().first) {
      const auto [mean, count] = pools.back();
      pools.pop_back();
      pools.back().second += count;
      pools.back().first = std::lerp(pools.back().first, mean, count / pools.back().second);
    }
  }
  values.clear();
  for (const auto& [mean, count] : pools)
    values.insert(values.end(), static_cast<std::size_t>(count), mean);
}

// For each step.
std::vector<double> mean_squares(In<double> errors) {
  std::vector<double> squares(errors.cols);
  for (Index step = 0; step < errors.cols; ++step) {
    double count = 0;
    for (Index i = 0; i < errors.rows; ++i) {
      if (std::isnan(errors(i, step))) continue;
      squares[step] += (std::pow(errors(i, step), 2) - squares[step]) / ++count;
    }
    if (count == 0) squares[step] = NAN;
  }
  // A step that met only gaps is like its neighbour.
  for (Index step = 1; step < errors.cols; ++step) {
    if (std::isnan(squares[step])) squares[step] = squares[step - 1];
  }
  for (Index step = errors.cols - 2; step >= 0; --step) {
    if (std::isnan(squares[step])) squares[step] = squares[step + 1];
  }
  return squares;
}

}  // namespace

ErrorModel ErrorModel::fit(In<double> errors, double independent) {
  ErrorModel model{.scales = mean_squares(errors), .growth = 0.5};
  make_rising(model.scales);
  for (double& scale : model.scales) scale = std::sqrt(scale);
  const Index middle = errors.cols / 3;
  if (errors.cols >= 6 && model.scales[middle] > 0) {
    const double slope =
        std::log(model.scales.back() / model.scales[middle]) /
        std::log(static_cast<double>(errors.cols) / static_cast<double>(middle + 1));
    model.growth = std::clamp(slope, 0.25, 1.0);
  }
  std::vector<double> ratios;
  for (Index i = 0; i < errors.rows; ++i) {
    for (Index step = 0; step < errors.cols; ++step) {
      if (std::isnan(errors(i, step))) continue;
      ratios.push_back(model.scales[step] > 0 ? std::abs(errors(i, step)) / model.scales[step] : 0);
    }
  }
  std::sort(ratios.begin(), ratios.end());
  // A scale from few errors is itself uncertain. At 90%, Student's t exceeds the normal by this.
  const double caution = 1 + 0.93 / independent + 0.9 / (independent * independent);
  for (Index i = 0; i < kQuantiles; ++i)
    model.quantiles.push_back(caution *
                              quantile(ratios, static_cast<double>(i) / (kQuantiles - 1)));
  return model;
}

double ErrorModel::half_width(Index step, double level) const {
  // A backtest is too short to show the far tail, so a normal one bounds it from below.
  const double tail = level > 0.98 ? std::sqrt(-2 * std::log(1 - level)) : 0;
  const Index known = std::ssize(scales);
  const double beyond = std::max(1.0, static_cast<double>(step + 1) / static_cast<double>(known));
  return scales[std::min(step, known - 1)] * std::pow(beyond, growth) *
         std::max(quantile(quantiles, level), tail);
}

}  // namespace randlearn
