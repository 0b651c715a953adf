#include "methods/forecast/shape.h"

#include "core/array.h"
#include "core/fail.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kLongestFound = 400;  // steps of a season that is looked for, or whose lack is told
constexpr std::size_t kMostSeasons = 3;

// The autocorrelations of the changes, pooled over some series. They leave out the last third of
// each, where the backtest lies.
struct Echoes {
  Echoes(const Panel& panel, Index channel, Index longest)
      : sums(std::min(kLongestFound, 2 * longest / 9) + 2) {
    constexpr Index kMostRows = 10'000;
    constexpr std::size_t kMostSeries = 100;
    for (std::size_t i = 0; i < panel.series.size(); i += 1 + panel.series.size() / kMostSeries) {
      const auto all = panel.series[i].cells.row(channel);
      const auto early = all.first(all.size() - all.size() / 3);
      add(early.last(std::min<std::size_t>(early.size(), kMostRows)));
    }
  }

  void add(std::span<const double> values) {
    std::vector<double> changes;
    double mean = 0;
    double known = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
      changes.push_back(values[i] - values[i - 1]);
      if (!std::isnan(changes.back())) mean += (changes.back() - mean) / ++known;
    }
    for (double& change : changes) change = std::isnan(change) ? 0 : change - mean;
    const Index count = std::ssize(changes);
    const double square = dot(changes.data(), changes.data(), count);
    if (square <= 1e-20 * mean * mean * known) return;
    for (Index lag = 0; lag < std::min(std::ssize(sums), count); ++lag)
      sums[lag] += known * dot(changes.data(), changes.data() + lag, count - lag) / square;
    ++series;
  }

  // The lag from 2 at which they clearly repeat, or 1.
  [[nodiscard]] Index season() const {
    Index best = 1;
    double bar = std::max(series > 4 ? 0.1 : 0.3, 3.5 / std::sqrt(sums[0] + 1));
    for (Index lag = 2; lag + 1 < std::ssize(sums); ++lag) {
      if (sums[lag] <= std::max({bar * sums[0], sums[lag - 1], sums[lag + 1]})) continue;
      best = lag;
      bar = 1.2 * sums[lag] / sums[0];  // or a multiple would win by chance
    }
    return best;
  }

  std::vector<double> sums;  // the first counts the changes
  Index series = 0;
};

// Steps that are only numbered may still be hours or days. A season that is not there gets no
// weight.
std::vector<double> longer_seasons(const Timeline& timeline, double season) {
  if (timeline.unit != Timeline::Unit::numbers) return timeline.cycles();
  if (season == 7) return {365.25};
  return std::fmod(season, 24) == 0 ? std::vector{7 * season} : std::vector<double>();
}

}  // namespace

Shape shape_of(std::vector<double> seasons, Index horizon) {
  constexpr Index kMostLags = 200;
  constexpr Index kMostSteps = 400;  // beyond which a forecast goes on from its own values
  Shape shape{std::min(horizon, kMostSteps), std::move(seasons)};
  const Index season = shape.season();
  const Index longest = shape.seasons.empty() ? 1 : std::lround(shape.seasons.back());
  shape.memory = std::max({Index{128}, std::min<Index>(10 * season, 1200), 4 * longest});
  shape.lags = std::clamp<Index>(season < 8 ? 2 * season + 1 : season + 2, 12, kMostLags);
  for (const double each : shape.seasons) {
    if (each + 2 <= kMostLags) shape.lags = std::max<Index>(shape.lags, std::lround(each) + 2);
  }
  return shape;
}

std::vector<double> find_seasons(const Panel& panel, Index channel, std::vector<double> given,
                                 std::vector<std::string>& warnings) {
  const Timeline& timeline = panel.schedule.timeline;
  const Index longest = std::ranges::max_element(panel.series, {}, &Series::length)->length();
  const auto rows = static_cast<double>(longest);
  std::ranges::sort(given);
  if (!given.empty() && given.back() > 1 && given.back() >= rows)
    fail<UsageError>("`season` is {}, but no series has more than {} rows; lower it", given.back(),
                     longest);
  const bool listed = given.size() > 1;
  std::vector<double> seasons = given.empty() ? timeline.cycles() : given;
  const bool unknown =
      seasons.empty() ? timeline.unit == Timeline::Unit::numbers : seasons[0] >= rows;
  if (given.empty() && unknown) {
    const Index found = Echoes(panel, channel, longest).season();
    if (found == 1 && !seasons.empty() && seasons[0] <= kLongestFound)
      warnings.push_back(
          fmt::format("the series is too short to show its season of {:.0f} steps", seasons[0]));
    seasons = {static_cast<double>(found)};
  }
  std::erase(seasons, 1);
  if (listed || seasons.empty()) return seasons;
  seasons.resize(1);
  for (const double longer : longer_seasons(timeline, seasons[0])) {
    if (longer > 1.5 * seasons.back() && 2 * longer <= rows && seasons.size() < kMostSeasons)
      seasons.push_back(longer);
  }
  return seasons;
}

}  // namespace randlearn::forecasting
