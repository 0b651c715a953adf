#include "methods/forecast/smoothing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace randlearn::forecasting {
namespace {

// Eight smoothers without a trend, eight with a lasting one and eight with a damped one.
constexpr std::size_t kKind = 8;
constexpr std::size_t kSmoothers = 3 * kKind;
using Lanes = std::array<float, kSmoothers>;
constexpr float kDamping = 0.88F;
// clang-format off
constexpr Lanes kLevelGains = {.03F, .08F, .16F, .3F,  .45F, .62F, .8F,  1,
                               .1F,  .2F,  .35F, .5F,  .7F,  .85F, 1,    1,
                               .2F,  .35F, .5F,  .7F,  .85F, 1,    1,    1};
constexpr Lanes kTrendGains = {0,    0,    0,    0,    0,    0,    0,    0,
                               .01F, .01F, .01F, .02F, .02F, .02F, .02F, .1F,
                               .06F, .1F,  .15F, .2F,  .25F, .3F,  .5F,  .8F};
// clang-format on
constexpr Lanes kDampings = [] {
  Lanes dampings{};
  for (std::size_t k = kKind; k < kSmoothers; ++k) dampings[k] = k < 2 * kKind ? 1 : kDamping;
  return dampings;
}();
constexpr float kEvidence = 0.8F;  // of one error, against an independent one

// Later values count for more.
float weight_at(std::size_t i, std::size_t count) {
  return std::sqrt(static_cast<float>(i + 1) / static_cast<float>(count));
}

double slope_of(std::span<const float> values) {
  double weights = 0;
  double times = 0;
  double squares = 0;
  double sum = 0;
  double products = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double weight = weight_at(i, values.size());
    const auto time = static_cast<double>(i);
    weights += weight;
    times += weight * time;
    squares += weight * time * time;
    sum += weight * values[i];
    products += weight * time * values[i];
  }
  return values.size() < 3
             ? 0
             : (weights * products - times * sum) / (weights * squares - times * times);
}

}  // namespace

Smoothing::Smoothing(std::span<const float> values) : slope(slope_of(values)) {
  const auto first = values.first(std::min<std::size_t>(values.size(), 6));
  const auto starters = static_cast<float>(first.size());
  const float start = std::accumulate(first.begin(), first.end(), 0.0F) / starters;
  Lanes levels;
  Lanes trends;
  Lanes errors;
  for (std::size_t k = 0; k < kSmoothers; ++k) {
    trends[k] = k < kKind ? 0 : static_cast<float>(slope);
    levels[k] = std::lerp(start - trends[k] * (starters - 1) / 2, values[0], kLevelGains[k]);
    errors[k] = 1e-6F;
  }
  float count = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const float weight = weight_at(i, values.size());
    const float value = values[i];
    for (std::size_t k = 0; k < kSmoothers; ++k) {
      const float trend = kDampings[k] * trends[k];
      const float miss = value - levels[k] - trend;
      errors[k] += weight * std::abs(miss);
      levels[k] += trend + kLevelGains[k] * miss;
      trends[k] = trend + kTrendGains[k] * miss;
    }
    count += weight;
  }

  const float flat = *std::min_element(errors.begin(), errors.begin() + kKind);
  const float sloped = *std::min_element(errors.begin() + kKind, errors.end());
  const auto likelihood = [&](float best, float each) {
    return std::pow(best / each, kEvidence * count);
  };
  double flats = 0;
  for (std::size_t k = 0; k < kKind; ++k) {
    const double weight = likelihood(flat, errors[k]);
    flats += weight;
    level += weight * levels[k];
    gain += weight * kLevelGains[k];
  }
  level /= flats;
  gain /= flats;
  age = std::min(1 / gain, static_cast<double>(values.size()) / 2);
  // Beforehand, no trend is as likely as both kinds of trend together.
  double total = 2 * flats * likelihood(std::min(flat, sloped), flat);
  trended_level = total * level;
  for (std::size_t k = kKind; k < kSmoothers; ++k) {
    const double weight = likelihood(std::min(flat, sloped), errors[k]);
    total += weight;
    trended_level += weight * levels[k];
    (k < 2 * kKind ? lasting_trend : damped_trend) += weight * trends[k];
  }
  for (double* sum : {&trended_level, &lasting_trend, &damped_trend}) *sum /= total;
  gain_from_trend = std::log(flat / sloped);
}

double Smoothing::trended(Index step) const {
  const auto steps = static_cast<float>(step + 1);
  return trended_level + steps * lasting_trend +
         damped_trend * kDamping * (1 - std::pow(kDamping, steps)) / (1 - kDamping);
}

}  // namespace randlearn::forecasting
