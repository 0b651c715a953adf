#include "methods/forecast/remarks.h"

#include <fmt/core.h>

#include "core/text.h"
#include "methods/forecast/scores.h"

namespace randlearn::forecasting {
namespace {

std::vector<std::string> members_of(const ChannelModel& channel) {
  constexpr std::array<const char*, kLocals> kNames = {"the last value", "the last season",
                                                       "the theta method", "a smoothed trend",
                                                       "the recent median"};
  const std::vector<double>& weights = channel.blend.shared;
  std::vector<std::string> members;
  const auto add = [&](double weight, const char* name) {
    if (weight >= 0.005) members.push_back(fmt::format("{:.0f}% {}", 100 * weight, name));
  };
  add(std::accumulate(weights.begin() + kCorrected, weights.end(), 0.0), "the shared model");
  for (Index k = 0; k < kLocals; ++k)
    add(weights[k] + weights[kMixed] * channel.shared.mixture[k], kNames[k]);
  return members;
}

std::string channel_place(const ForecasterInfo& info, Index channel) {
  const std::string& name = info.channels[channel];
  return "column " + (name.empty() ? std::to_string(channel) : quote(name));
}

// By many times the range of all the values before it.
bool ends_oddly(std::span<const double> values) {
  constexpr Index kLeastValues = 11;
  constexpr double kRanges = 5;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values.first(values.size() - 1)) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  // Rare counts are all far from their zeros.
  const double margin = kRanges * (high - low);
  return std::ssize(values) > kLeastValues && low != 0 && margin > 0 &&
         (values.back() < low - margin || values.back() > high + margin);
}

bool ends_open(std::span<const double> values) { return std::isnan(values.back()); }

std::string open_end(double /*value*/, const std::string& time) {
  return fmt::format(
      "the last row, at {}, has no value, but the forecast starts after it; rows that are still to "
      "come belong in `future`",
      time);
}

std::string odd_end(double value, const std::string& time) {
  return fmt::format(
      "the value {} at {} is far from what came before, and the forecast builds on it; check it",
      value, time);
}

// Of the series whose last rows are so.
void warn_of_first(ForecasterState& state, bool (*is_so)(std::span<const double>),
                   std::string (*warning)(double last, const std::string& time)) {
  const Panel& panel = state.panel;
  Index count = 0;
  std::string first;
  for (const Series& series : panel.series) {
    for (const ChannelModel& channel : state.channels) {
      const Observer& observer = channel.shared.observer;
      const auto values =
          series.cells.row(observer.channel).last(std::min(series.length(), observer.shape.memory));
      if (!is_so(values) || count++ > 0) continue;
      first =
          warning(values.back(), panel.schedule.timeline_of(series.shift).text(series.end() - 1) +
                                     (panel.has_ids() ? " in " + id_text(series.id) : ""));
    }
  }
  if (count > 0)
    state.info.warnings.push_back(first + (count > 1 ? fmt::format(" ({} in all)", count) : ""));
}

}  // namespace

void describe(ForecasterState& state) {
  ForecasterInfo& info = state.info;
  const Panel& panel = state.panel;
  const Observer& first = state.channels.front().shared.observer;
  for (const std::string& name : panel.schedule.columns)
    info.time_column += (&name == panel.schedule.columns.data() ? "" : "_") + name;
  info.id_columns = panel.id_columns;
  info.series = std::ssize(panel.series);
  info.season = first.shape.season();
  info.seasons = first.shape.seasons;
  info.fixed_inputs = first.inputs.fixed.names();
  info.past_inputs = first.inputs.past.names();
  for (const InputCode::Source& source : first.inputs.ahead.sources)
    info.known_ahead.push_back(panel.variables[source.variable].name);
  info.members = members_of(state.channels.front());
  for (const ChannelModel& channel : state.channels) {
    info.channels.push_back(panel.variables[channel.shared.observer.channel].name);
    Scores(channel.runs, info.series).add_to(info.backtest);
  }
}

void add_warnings(ForecasterState& state, Index horizon) {
  constexpr double kClearLoss = 1.1;
  ForecasterInfo& info = state.info;
  const Backtest& backtest = info.backtest;
  if (backtest.horizon == 0) {
    info.warnings.emplace_back("the rows are too few for a backtest, so the intervals are a guess");
  } else if (backtest.horizon < horizon) {
    info.warnings.push_back(
        fmt::format("the backtest reaches only {} steps ahead; later intervals are extrapolated",
                    backtest.horizon));
  }
  for (Index k = 0; k < std::ssize(info.channels); ++k) {
    const double naive = std::min(backtest.naive_error[k], backtest.seasonal_naive_error[k]);
    const double noise = 1e-4 * std::max(backtest.naive_error[k], backtest.seasonal_naive_error[k]);
    const bool loses = state.panel.has_ids()
                           ? backtest.mase[k] > kClearLoss * backtest.seasonal_naive_mase[k] + 1e-4
                           : backtest.error[k] > kClearLoss * naive + noise + 1e-12;
    if (!loses) continue;
    const bool by_season =
        info.season > 1 && (state.panel.has_ids() || naive < backtest.naive_error[k]);
    info.warnings.push_back(fmt::format("{}: in the backtest, repeating the last {} did better",
                                        channel_place(info, k), by_season ? "season" : "value"));
  }
  for (const Variable& variable : state.panel.variables) {
    if (!state.panel.has_ids() && variable.categorical &&
        !contains(info.known_ahead, variable.name))
      info.warnings.push_back(fmt::format(
          "column {}: left out, as text counts only if it is known ahead", quote(variable.name)));
  }
  warn_of_ends(state);
}

void warn_of_ends(ForecasterState& state) {
  warn_of_first(state, ends_open, open_end);
  warn_of_first(state, ends_oddly, odd_end);
}

}  // namespace randlearn::forecasting
