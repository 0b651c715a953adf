#include "data/panel/series_columns.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "data/panel/panel.h"
#include "data/split.h"
#include "data/time_columns.h"
#include "data/values.h"

namespace randlearn {
namespace {

using Names = std::vector<std::string>;

bool is_empty(const Table& table, Index row) {
  return std::ranges::all_of(table.columns(),
                             [&](const Column& column) { return column.is_missing(row); });
}

template <class Keep>
Table columns_where(const Table& table, const Keep& keep) {
  std::vector<Column> kept;
  for (Index col = 0; col < table.cols(); ++col) {
    if (keep(col)) kept.push_back(table[col]);
  }
  return kept.empty() ? Table({}, table.source()) : with_columns(table, std::move(kept));
}

// Moves the named columns out of the table.
Table take_out(Table& table, const Names& names, std::string_view role) {
  if (names.empty()) return {};
  for (const std::string& name : names) {
    if (!table.find(name))
      fail<DataError>(
          "{}: there is no column {} for the {}; {}", table.place(), quote(name), role,
          table.names() == Names{""} ? "give a table that has it" : suggest(name, table.names()));
  }
  Table taken = table.select(names);
  table = table.drop(names);
  return taken;
}

bool holds_numbers(const Column& column) {
  return !column.is_categorical() && column.reading() != Reading::seconds;
}

// Moves out the columns that tell the time, as the `sample` of its rows shows them. With
// `keep_one`, some numbers stay.
Table take_times(Table& table, const Table& sample, bool keep_one) {
  std::vector<TimeRole> roles = time_roles(sample);
  bool bare = keep_one;
  for (Index col = 0; col < table.cols(); ++col)
    bare = bare && (roles[col] != TimeRole::none || table[col].is_categorical());
  for (Index col = table.cols() - 1; bare && col >= 0; --col) {
    if (table[col].is_categorical() || roles[col] == TimeRole::dates) continue;
    roles[col] = TimeRole::none;
    bare = false;
  }
  const bool timed = any_between(roles, TimeRole::dates, TimeRole::counter);
  Table times =
      columns_where(table, [&](Index col) { return timed && roles[col] != TimeRole::none; });
  table = columns_where(table, [&](Index col) { return roles[col] == TimeRole::none; });
  return times;
}

// Times recur in a long table, so their columns show only within one series.
Table longest_series(const Table& table, const Table& ids) {
  std::vector<Index> named;
  for (Index row = 0; row < ids.rows(); ++row) {
    if (!is_empty(ids, row)) named.push_back(row);
  }
  if (named.empty()) return table;
  const SeriesRows series(std::ssize(named) < ids.rows() ? take_rows(ids, named) : ids,
                          std::ssize(named));
  const auto rows = series.rows(series.longest());
  return take_rows(table, vector_of(std::ssize(rows), [&](Index i) { return named[rows[i]]; }));
}

}  // namespace

TimeSeries::TimeSeries(const Table& table, const SeriesColumns& named) {
  Table rest = table;
  ids = take_out(rest, named.ids, "id");
  const bool many = ids.cols() > 0;
  const auto usual = [&](const Names& names, const char* name) {
    return names.empty() && many && rest.find(name) ? Names{name} : names;
  };
  channels = take_out(rest, usual(named.targets, "y"), "target");
  times = take_out(rest, usual(named.times, "ds"), "time");
  const bool by_default = channels.cols() == 0;
  if (times.cols() == 0) {
    times = take_times(rest, many ? longest_series(rest, ids) : rest, by_default);
  } else if (by_default) {
    take_times(rest, many ? longest_series(rest, ids) : rest, true);
  }
  if (many && times.cols() == 0)
    fail<DataError>("{}: no column seems to hold the times; name it with --time", table.place());

  if (named.known_ahead) {
    Table others = rest;
    Names names = *named.known_ahead;
    if (!named.strict)
      std::erase_if(names, [&](const std::string& name) { return !rest.find(name); });
    known_ahead = take_out(others, names, "inputs known ahead").names();
  }
  const auto is_ahead = [&](Index col) {
    return known_ahead && contains(*known_ahead, rest[col].name());
  };
  const auto is_channel = [&](Index col) {
    return by_default && holds_numbers(rest[col]) && !is_ahead(col);
  };
  if (by_default) channels = columns_where(rest, is_channel);
  if (many && channels.cols() > 1)
    fail<UsageError>("{}: name the one column to forecast with --target, of {}", table.place(),
                     quote_all(channels.names()));
  inputs = columns_where(rest, [&](Index col) { return !is_channel(col); });
}

TimeSeries split_like(const Panel& panel, const Table& table) {
  TimeSeries parts;
  parts.channels = table;
  parts.ids = take_out(parts.channels, panel.id_columns, "id");
  const Names& times = panel.schedule.columns;
  if (!times.empty() && !contains(times, "")) {
    parts.times = take_out(parts.channels, times, "time");
    return parts;
  }
  // Times without a name are those of an index, which comes first and as text or dates.
  const bool indexed = table.cols() > 0 && table[0].name().empty() && !holds_numbers(table[0]);
  if (!indexed && !times.empty())
    fail<DataError>("{}: the rows have no times; give them an index like that of the fit",
                    table.place());
  if (!times.empty()) parts.times = columns_where(table, [](Index col) { return col == 0; });
  parts.channels = columns_where(table, [&](Index col) { return col > 0 || !indexed; });
  return parts;
}

TimeSeries without_empty_rows(const TimeSeries& series) {
  const Index rows = series.channels.cols() > 0 ? series.channels.rows() : series.times.rows();
  for (const Table* part : {&series.times, &series.ids, &series.inputs}) {
    if (part->cols() > 0 && part->rows() != rows)
      fail<UsageError>("there are {} times, ids or inputs for {} rows", part->rows(), rows);
  }
  const auto is_nothing = [&](Index row) {
    return is_empty(series.times, row) && is_empty(series.ids, row) &&
           is_empty(series.channels, row);
  };
  Index first = 0;
  while (first < rows && !is_nothing(first)) ++first;
  if (first == rows || series.times.cols() == 0) return series;
  std::vector<Index> kept;
  for (Index row = 0; row < rows; ++row) {
    if (!is_nothing(row)) kept.push_back(row);
  }
  TimeSeries result = series;
  for (Table* part : {&result.times, &result.channels, &result.ids, &result.inputs})
    *part = take_rows(*part, kept);
  return result;
}

}  // namespace randlearn
