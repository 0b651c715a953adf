#include "core/fail.h"
#include "data/values.h"
#include "methods/forecast/keys.h"
#include "methods/forecast/scores.h"
#include "methods/forecast/state.h"

namespace randlearn {
namespace forecasting {
namespace {

// Appends the errors of the scores at these positions.
Table with_scores(std::vector<Column> columns, const std::vector<Score>& scores,
                  const std::vector<Index>& rows) {
  for (const auto& entry : {std::pair("mae", &Score::error),
                            {"seasonal_naive_mae", &Score::seasonal_error},
                            {"mase", &Score::mase},
                            {"seasonal_naive_mase", &Score::seasonal_mase}}) {
    columns.push_back(Column::numbers(entry.first, vector_of(std::ssize(rows), [&](Index i) {
                                        return (scores[rows[i]].*entry.second)();
                                      })));
  }
  return Table(std::move(columns));
}

std::vector<Index> scored(const std::vector<Score>& scores) {
  std::vector<Index> rows;
  for (Index i = 0; i < std::ssize(scores); ++i) {
    if (scores[i].count > 0) rows.push_back(i);
  }
  return rows;
}

Column steps_column(const std::vector<Index>& steps, Index horizon) {
  const auto names = vector_of(horizon, [](Index step) { return std::to_string(step + 1); });
  return Column::categories("steps_ahead", {steps.begin(), steps.end()}, names, LabelType::number);
}

Table forecasts_of(const ForecasterState& state, Index channel, bool spelt) {
  const Runs& runs = state.channels[channel].runs;
  std::vector<Index> series;
  std::vector<Index> steps;
  TimeColumn times(state.panel.schedule);
  TimeColumn cutoffs(state.panel.schedule);
  std::array<std::vector<double>, 3> values;
  for (Index run = 0; run < runs.places.rows(); ++run) {
    const auto one = static_cast<Index>(runs.places(run, Runs::kSeries));
    const auto origin = static_cast<Index>(runs.places(run, Runs::kStep));
    for (Index step = 0; step < runs.actual.cols(); ++step) {
      if (std::isnan(runs.actual(run, step))) continue;
      series.push_back(one);
      steps.push_back(step);
      times.add(state.panel.series[one].shift, origin + step);
      cutoffs.add(state.panel.series[one].shift, origin - 1);
      values[0].push_back(runs.actual(run, step));
      values[1].push_back(runs.forecasts(run, step));
      values[2].push_back(runs.seasonal_naive(run, step));
    }
  }
  const std::string& name = state.info.channels[channel];
  std::vector<Column> columns = id_columns(state.panel, all_series(state.panel), series);
  columns.insert(columns.end(),
                 {times.finish(time_name(state.info), spelt), cutoffs.finish("cutoff", spelt),
                  steps_column(steps, runs.actual.cols()),
                  Column::numbers(name.empty() ? "y" : name, std::move(values[0])),
                  Column::numbers("forecast", std::move(values[1])),
                  Column::numbers("seasonal_naive", std::move(values[2]))});
  return Table(std::move(columns));
}

}  // namespace
}  // namespace forecasting

BacktestTables Forecaster::backtest(Index channel, bool spelt) const {
  using namespace forecasting;
  const ForecasterState& state = *state_;
  require_present_format(state, "the tables of a backtest");
  if (channel < 0 || channel >= std::ssize(state.channels))
    fail<UsageError>("there is no channel {} among {}", channel, state.channels.size());
  const Scores scores(state.channels[channel].runs, state.info.series);
  const std::vector<Index> series = scored(scores.by_series);
  const std::vector<Index> steps = scored(scores.by_step);
  return {forecasts_of(state, channel, spelt),
          with_scores(id_columns(state.panel, all_series(state.panel), series), scores.by_series,
                      series),
          with_scores({steps_column(steps, std::ssize(scores.by_step))}, scores.by_step, steps)};
}

}  // namespace randlearn
