#include "methods/forecast/window.h"

#include "methods/forecast/gaps.h"
#include "methods/forecast/smoothing.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kSummaries = 12;
constexpr Index kLeastSmoothed = 100;
constexpr Index kMedianRows = 12;
constexpr Index kMostSeasonSteps = 48;

// One wild value should not outweigh a whole window.
float squashed(double value) {
  constexpr float kBound = 4.5F;
  const auto x = static_cast<float>(std::clamp(value, -1e6, 1e6));
  return x / std::sqrt(1 + x * x / (kBound * kBound));
}

Index season_steps(const Shape& shape) {
  return shape.seasons.empty() ? 0 : std::min({shape.season(), shape.horizon, kMostSeasonSteps});
}

// Later changes count for more. What fills a gap in the `given` values is too smooth to count,
// unless there is nothing else.
double usual_change(std::span<const double> values, std::span<const double> given) {
  double sum = 0;
  double weights = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double share = std::isnan(given[i] - given[i - 1]) ? 1e-3 : 1;
    const double weight = share * std::sqrt(static_cast<float>(i + 1));
    sum += weight * std::abs(values[i] - values[i - 1]);
    weights += weight;
  }
  return weights > 0 ? sum / weights : 0;
}

// A year of days is seen too seldom to know each day, so it is smoothed over a week.
Index smoothing_of(const Shape& shape, double season) {
  return shape.season() <= 7 && season > 200 ? shape.season() : 1;
}

}  // namespace

double mean_change(std::span<const double> values, Index lag) {
  double sum = 0;
  double count = 0;
  for (Index i = lag; i < std::ssize(values); ++i) {
    const double change = std::abs(values[i] - values[i - lag]);
    if (std::isnan(change)) continue;
    sum += change;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

Index WindowReader::features(const Shape& shape) {
  return kSummaries + shape.lags + season_steps(shape);
}

std::vector<double> WindowReader::importances(const Shape& shape) {
  std::vector<double> shares(kSummaries, 1);
  for (Index lag = 1; lag <= shape.lags; ++lag) shares.push_back(2 / std::sqrt(lag));
  shares.resize(features(shape), 0.3);
  return shares;
}

double WindowReader::read(std::span<const double> past, const Window& out) {
  const Index count = std::ssize(past);
  const Index season = count >= shape_.season() ? shape_.season() : 1;
  filled_.assign(past.begin(), past.end());
  fill_gaps(filled_, season);
  adjusted_ = filled_;
  std::ranges::fill(out.frames, Adjustment());
  std::array<double, 2> strengths{};
  for (const double& each : shape_.seasons) {
    strengths[&each == shape_.seasons.data() ? 0 : 1] +=
        remover_.remove(adjusted_, std::lround(each), smoothing_of(shape_, each), out.frames);
  }

  const Index recent = std::min(count, std::max(kLeastSmoothed, 3 * season));
  const double last = adjusted_.back();
  double unit = usual_change(std::span(adjusted_).last(recent), past.last(recent));
  // A season that repeats exactly leaves no change but rounding.
  unit = std::max(unit, 1e-3 * usual_change(std::span(filled_).last(recent), past.last(recent)));
  if (count < kLeastWindow) unit = std::max(unit, volatility_ * std::abs(last));
  const double per_unit = unit > 1e-150 ? 1 / unit : 0;
  const auto relative = [&](double value) {
    return std::clamp((value - last) * per_unit, -1e9, 1e9);
  };
  scaled_.resize(count);
  std::ranges::transform(adjusted_, scaled_.begin(), relative);
  const Smoothing smooth{std::span(scaled_).last(recent)};
  sorted_.assign(scaled_.end() - std::min(count, kMedianRows), scaled_.end());
  std::ranges::sort(sorted_);
  const double median = (sorted_[sorted_.size() / 2] + sorted_[(sorted_.size() - 1) / 2]) / 2;

  const double level = last + unit * smooth.level;
  const Index steps = shape_.horizon;
  const double root = std::sqrt(steps);
  const auto zeros = std::count(filled_.end() - recent, filled_.end(), 0.0);
  float* feature = out.features.data();
  for (const double summary : std::array<double, kSummaries>{
           (smooth.theta(steps - 1) - smooth.level) / root,
           (smooth.trended(steps - 1) - smooth.level) / root, median - smooth.level,
           2 * smooth.slope, 2 * (smooth.lasting_trend + smooth.damped_trend), 2 * smooth.gain - 1,
           1 + std::log(1e-3 + unit / (std::abs(level) + unit + 1e-300)) / 2,
           3 * static_cast<double>(zeros) / static_cast<double>(recent),
           std::log(static_cast<double>(count) / 30), 2 * strengths[0] - 1, strengths[1],
           2 * smooth.gain_from_trend})
    *feature++ = squashed(summary);
  for (Index lag = 1; lag <= shape_.lags; ++lag)
    *feature++ = squashed(scaled_[std::max<Index>(count - lag, 0)] - smooth.level);
  for (Index step = 0; step < season_steps(shape_); ++step)
    *feature++ = squashed((out.frames[step].applied(level) - level) * per_unit / 2);
  const Index block = std::max<Index>(shape_.lags / 4, shape_.memory / (8 * kBlocks));
  for (Index back = 0; back < kBlocks; ++back) {
    const Index end = std::max<Index>(count - back * block, 1);
    const Index first = std::max<Index>(end - block, 0);
    const float sum = std::accumulate(scaled_.begin() + first, scaled_.begin() + end, 0.0F);
    out.blocks[kBlocks - 1 - back] =
        squashed((sum / static_cast<float>(end - first) - smooth.level) / 2);
  }

  // A season that chance has put into rare counts would lift their median off zero.
  const bool mostly_zero =
      2 * std::count(filled_.end() - std::ssize(sorted_), filled_.end(), 0.0) >=
      std::ssize(sorted_);
  for (Index step = 0; step < steps; ++step) {
    const Adjustment seasons = out.frames[step];
    const auto set = [&](Local local, double value) {
      out.locals(local, step) = static_cast<float>(value - smooth.level);
    };
    set(kNaive, relative(seasons.removed(filled_.back())));
    set(kSeasonalNaive, relative(seasons.removed(filled_[count - season + step % season])));
    set(kTheta, smooth.theta(step));
    set(kTrend, smooth.trended(step));
    set(kMedian, mostly_zero ? relative(seasons.removed(0)) : median);
    out.frames[step] = seasons.around({unit, level});
  }
  return mean_change(filled_, count > season ? season : 1);
}

}  // namespace randlearn::forecasting
