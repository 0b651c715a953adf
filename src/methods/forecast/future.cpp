#include "methods/forecast/future.h"

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/values.h"

namespace randlearn::forecasting {
namespace {

std::string names_of(const Panel& panel, const std::vector<Index>& variables) {
  return quote_all(vector_of(std::ssize(variables),
                             [&](Index i) { return panel.variables[variables[i]].name; }));
}

// Such as: series "a" at 2024-01-31
std::string next_place(const Panel& panel, const Series& series, Index step) {
  return fmt::format("{} at {}", id_text(series.id),
                     panel.schedule.timeline_of(series.shift).text(step));
}

}  // namespace

Future::Future(const ForecasterState& state, const Table& table, Index horizon)
    : state_(state), ahead_(state.ahead.value_or(std::vector<Index>())) {
  const Panel& panel = state.panel;
  if (table.cols() == 0) {
    if (ahead_.empty()) return;
    fail<UsageError>("the forecast needs {} for each step, from {} on; give them in `future`",
                     names_of(panel, ahead_),
                     next_place(panel, panel.series[0], panel.series[0].end()));
  }
  require_present_format(state, "inputs");
  rows_.emplace(panel, table);
  for (const Series& series : rows_->series) {
    if (!panel.find(series.id)) newcomers_.push_back(&series);
  }
  choose_inputs(table);
  for (const Series& series : panel.series) {
    if (!ahead_.empty()) require_rows(table, series, series.end(), horizon);
  }
}

void Future::choose_inputs(const Table& table) {
  const Panel& panel = state_.panel;
  const NewRows& rows = rows_.value();
  const auto is_absent = [&](Index k) { return rows.given[k] == 0; };
  if (const auto absent = std::ranges::find_if(ahead_, is_absent); absent != ahead_.end()) {
    fail<DataError>(
        "{}: `future` lacks the column {}, which is needed from {} on; add it, or fit without it "
        "in `known_ahead`",
        table.place(), names_of(panel, {*absent}),
        next_place(panel, panel.series[0], panel.series[0].end()));
  }
  if (state_.ahead) return;
  std::vector<Index> others;
  Index channels = std::ssize(state_.channels);
  for (const Index k : possibly_ahead(panel)) {
    const bool held = std::ranges::any_of(rows.series, [&](const Series& series) {
      return std::ranges::any_of(series.cells.row(k),
                                 [](double value) { return !std::isnan(value); });
    });
    // A column of events may well be empty.
    const bool known = held || (!is_absent(k) && panel.variables[k].categorical);
    (known ? ahead_ : others).push_back(k);
    channels -= known && panel.variables[k].is_channel ? 1 : 0;
  }
  if (channels == 0)
    fail<DataError>("{}: `future` holds every column; drop those that are to be forecast",
                    table.place());
  if (ahead_.empty() && newcomers_.empty()) {
    fail<DataError>(
        "{}: `future` has no values of {}, from {} on; add those that are known, or give no "
        "`future`",
        table.place(), names_of(panel, others),
        next_place(panel, panel.series[0], panel.series[0].end()));
  }
  std::erase_if(others, [&](Index k) { return panel.variables[k].is_channel; });
  if (!ahead_.empty() && !others.empty()) {
    warnings_.push_back(
        fmt::format("`future` lacks {}, so only earlier values of that are used; if that is meant, "
                    "name the other inputs in `known_ahead`",
                    names_of(panel, others)));
  }
}

void Future::require_rows(const Table& table, const Series& series, Index first,
                          Index horizon) const {
  const std::optional<Index> one = find(series.id);
  for (Index step = first; step < first + horizon; ++step) {
    if (one && rows_.value().has(*one, step)) continue;
    fail<DataError>(
        "{}: `future` has no row for {}; it needs the {} steps after the last row of each series, "
        "with empty cells where an input is unknown",
        table.place(), next_place(state_.panel, series, step), horizon);
  }
}

std::optional<Index> Future::find(const SeriesId& id) const {
  return rows_ ? find_series(rows_->series, id) : std::nullopt;
}

std::optional<ForecasterState> Future::refit(const Options& machine) const {
  if (state_.ahead || ahead_.empty()) return std::nullopt;
  Panel panel = state_.panel;
  for (const Index k : ahead_) panel.variables[k].is_channel = false;
  return fit_state(std::move(panel), ahead_, with_machine(state_.info.options, machine), {}, {});
}

void Future::write(Series& series, Index first) const {
  const std::optional<Index> one = find(series.id);
  if (!one) return;
  const Series& given = rows_.value().series[*one];
  for (Index step = std::max({first, series.first, given.first});
       step < std::min(series.end(), given.end()); ++step) {
    for (const Index k : ahead_)
      series.cells(k, step - series.first) = given.cells(k, step - given.first);
  }
}

}  // namespace randlearn::forecasting
