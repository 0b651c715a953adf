#include "methods/forecast/intervals.h"

#include <cmath>

#include "data/values.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kQuantiles = 201;
constexpr Index kMostErrors = 200'000;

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

// For each step up to the last that has an error. The mean size is steadier than the mean square.
std::vector<double> scales_of(In<float> errors) {
  constexpr float kWildest = 50;
  constexpr double kRootMeanSquare = 1.25;  // of normal errors whose mean size is 1
  std::vector<double> sums(errors.cols);
  std::vector<double> counts(errors.cols);
  for (Index i = 0; i < errors.rows; ++i) {
    for (Index step = 0; step < errors.cols; ++step) {
      if (std::isnan(errors(i, step))) continue;
      sums[step] += std::min(std::abs(errors(i, step)), kWildest);
      ++counts[step];
    }
  }
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  std::vector<double> scales(counts.size());
  // A step that met only gaps is like the next.
  for (Index step = std::ssize(scales) - 1; step >= 0; --step)
    scales[step] =
        counts[step] > 0 ? kRootMeanSquare * sums[step] / counts[step] : scales[step + 1];
  return scales;
}

std::vector<double> quantiles_of(std::vector<double> values, double factor) {
  std::ranges::sort(values);
  return vector_of(kQuantiles, [&](Index i) {
    return factor * quantile(values, static_cast<double>(i) / (kQuantiles - 1));
  });
}

}  // namespace

ErrorModel ErrorModel::fit(In<float> errors, double independent) {
  constexpr double kForecastsToLean = 40;
  ErrorModel model{.scales = scales_of(errors), .growth = 0.5};
  if (model.scales.empty()) return {{1.25}, {0, 0.25, 0.52, 0.84, 1.28, 2.6}, 0.5};
  make_rising(model.scales);
  const Index steps = std::ssize(model.scales);
  const Index middle = steps / 3;
  if (steps >= 6 && model.scales[middle] > 0) {
    const double slope = std::log(model.scales.back() / model.scales[middle]) /
                         std::log(static_cast<double>(steps) / static_cast<double>(middle + 1));
    model.growth = std::clamp(slope, 0.25, 1.0);
  }
  std::vector<double> ratios = {0};
  for (Index i = 0; i < errors.rows; i += 1 + errors.rows * steps / kMostErrors) {
    for (Index step = 0; step < steps; ++step) {
      if (std::isnan(errors(i, step))) continue;
      ratios.push_back(model.scales[step] > 0 ? errors(i, step) / model.scales[step] : 0);
    }
  }
  // A scale from few errors is itself uncertain. At 90%, Student's t exceeds the normal by this
  // with 0.93 for the 1.5. The rest is because the blend was chosen on the same errors.
  const double caution = 1 + 1.5 / independent + 0.9 / (independent * independent);
  model.signed_quantiles = quantiles_of(ratios, caution);
  for (double& ratio : ratios) ratio = std::abs(ratio);
  model.quantiles = quantiles_of(std::move(ratios), caution);
  // The next errors may lean the other way, if these did because of the times.
  model.lean = 0.6 * independent / (independent + kForecastsToLean);
  return model;
}

double ErrorModel::scale(Index step) const {
  const Index known = std::ssize(scales);
  const double beyond = std::max(1.0, static_cast<double>(step + 1) / static_cast<double>(known));
  return scales[std::min(step, known - 1)] * std::pow(beyond, growth);
}

std::pair<double, double> ErrorModel::reaches(double level) const {
  // A backtest is too short to show the far tail, so a normal one bounds it from below.
  const double tail = level > 0.98 ? std::sqrt(-2 * std::log(1 - level)) : 0;
  const double even = std::max(quantile(quantiles, level), tail);
  if (lean == 0) return {even, even};
  const auto reach = [&](double side) {
    const double own = side * quantile(signed_quantiles, (1 + side * level) / 2);
    return std::lerp(even, std::max(own, tail), lean);
  };
  return {reach(-1), reach(1)};
}

}  // namespace randlearn::forecasting
