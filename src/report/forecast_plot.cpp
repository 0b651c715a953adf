#include "core/fail.h"
#include "data/series.h"
#include "methods/forecast/gaps.h"
#include "methods/forecast/state.h"
#include "report/chart.h"

namespace randlearn {
namespace {

constexpr Index kMostChannels = 12;

// The last row is at 0.
Chart chart_of(const ForecasterState& state, const Forecast& forecast, const Matrix& past,
               Index channel) {
  const Index horizon = forecast.values.rows();
  const Index shown =
      std::min(past.rows(), std::max({4 * horizon, 3 * state.info.season, Index{60}}));
  ChartSeries seen{.name = "Series", .curve = true};
  for (Index back = shown - 1; back >= 0; --back)
    seen.points.push_back({static_cast<double>(-back), past(past.rows() - 1 - back, channel)});
  ChartSeries ahead{
      fmt::format("Forecast, {:.4g}% interval", 100 * forecast.level), {seen.points.back()}, true};
  for (Index step = 0; step < horizon; ++step) {
    ahead.points.push_back({.x = static_cast<double>(step + 1),
                            .y = forecast.values(step, channel),
                            .y_low = forecast.lower(step, channel),
                            .y_high = forecast.upper(step, channel)});
  }
  const std::string& name = state.info.channels[channel];
  Chart chart{
      name.empty() ? "Forecast" : "Forecast of " + name,
      {state.info.time_column, static_cast<double>(1 - shown), static_cast<double>(horizon), false,
       [&state](double step) {
         const std::string text =
             step == std::round(step) ? state.timeline.text(std::lround(step)) : "";
         return text.size() > 12 && std::lround(step) != 0 ? fmt::format("{:+}", step)
                                                           : text.substr(0, 16);
       }},
      {name, HUGE_VAL, -HUGE_VAL},
      {std::move(seen), std::move(ahead)}};
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      chart.y.low = std::min(chart.y.low, point.y_low);
      chart.y.high = std::max(chart.y.high, point.y_high);
    }
  }
  const double margin =
      std::max({(chart.y.high - chart.y.low) / 20, 1e-4 * std::abs(chart.y.high), 1e-100});
  chart.y.low -= margin;
  chart.y.high += margin;
  return chart;
}

}  // namespace

std::string Forecaster::plot(const Forecast& forecast, const TimeSeries& series) const {
  const Index channels = std::ssize(state_->info.channels);
  std::vector<std::string> unheard;
  const Matrix past = series.channels.cols() > 0
                          ? without_gaps(series_of(series.times, series.channels, unheard).values,
                                         state_->info.season)
                          : matrix_of(view_of(state_->tail).row_range(state_->tail.rows() - 1, 1));
  const auto fits = [&](const Matrix& values) {
    return values.cols() == channels && values.rows() == forecast.values.rows() &&
           values.rows() > 0;
  };
  if (!fits(forecast.values) || !fits(forecast.lower) || !fits(forecast.upper) ||
      past.cols() != channels) {
    fail<UsageError>("the forecast and the series must have the forecaster's {} channels",
                     channels);
  }
  std::vector<Chart> charts;
  charts.reserve(kMostChannels);
  for (Index k = 0; k < std::min(channels, kMostChannels); ++k)
    charts.push_back(chart_of(*state_, forecast, past, k));
  return to_svg(charts);
}

}  // namespace randlearn
