#include "data/row_times.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/dates.h"
#include "data/roles.h"
#include "data/time_columns.h"
#include "data/values.h"

namespace randlearn {
namespace {

bool is_plain_number(const Column& column) {
  return !column.is_categorical() && column.reading() != Reading::seconds;
}

bool is_time_of_day(const Column& seconds) {
  for (Index row = 0; row < seconds.rows(); ++row) {
    if (seconds.number(row) < 0 || seconds.number(row) >= kDay) return false;
  }
  return true;
}

// Of several dates, a row's own is the one that the rows are sorted by, or else has a plain name
// such as "date", or else comes last on average: a birth or an order precedes what is measured.
std::tuple<bool, bool, double> claim_of(const Column& seconds) {
  double sum = 0;
  for (Index row = 0; row < seconds.rows(); ++row)
    sum += seconds.is_missing(row) ? 0 : seconds.number(row);
  return {Trend(numbers_in(seconds)).runs_one_way(20), is_time_name(seconds.name()), sum};
}

struct Candidate {
  Index col;
  Column values;
};

std::vector<Candidate> by_dates(const Table& table) {
  std::vector<Candidate> days;
  std::vector<Candidate> clocks;
  for (Index col = 0; col < table.cols(); ++col) {
    const std::string name = folded(table[col].name());
    if (name == "dob" || name == "born" || name.find("birth") != std::string::npos) continue;
    const std::optional<Reading> order = date_reading(table, col);
    if (!order) continue;
    const Column seconds = seconds_of(table, col, *order);
    (is_time_of_day(seconds) ? clocks : days).push_back({col, seconds});
  }
  if (days.empty()) return {};  // times of day alone may be of many days
  const auto claim = [](const Candidate& day) { return claim_of(day.values); };
  std::vector<Candidate> found = {*std::ranges::max_element(days, {}, claim)};
  if (clocks.size() == 1) found.push_back(clocks[0]);
  return found;
}

// Each part must lie within the one before it, so a month makes the quarter and the week idle.
std::vector<Candidate> by_parts(const Table& table) {
  const NameIndex names(table.names());
  std::vector<Candidate> found;
  const auto take = [&](const char* name) {
    const std::optional<std::size_t> col = names.find(name);
    if (!col || !is_plain_number(table[static_cast<Index>(*col)])) return false;
    found.push_back({static_cast<Index>(*col), table[static_cast<Index>(*col)]});
    return true;
  };
  if (!take("year")) return {};
  if (take("month")) {
    if (take("day") && take("hour")) take("minute");
  } else if (!take("week")) {
    take("quarter");
  }
  return found;
}

// A month or an hour comes round, unless it has more values than a calendar would give it.
std::vector<Candidate> by_name(const Table& table) {
  constexpr double kLongestCycle = 60;
  for (Index col = 0; col < table.cols(); ++col) {
    const Column& column = table[col];
    if (!is_plain_number(column) || !is_time_name(column.name())) continue;
    bool counts_on = part_seconds(column.name()) == 0;
    for (Index row = 0; row < column.rows() && !counts_on; ++row)
      counts_on = column.number(row) > kLongestCycle;
    if (counts_on) return {{col, column}};
  }
  return {};
}

}  // namespace

std::optional<RowTimes> find_times(const Table& table) {
  if (table.cols() == 0) return std::nullopt;
  std::vector<Candidate> found = by_dates(table);
  if (found.empty()) found = by_parts(table);
  RowTimes times{.dated =
                     found.size() > 1 || (!found.empty() && !is_plain_number(found[0].values))};
  if (found.empty()) found = by_name(table);
  if (found.empty()) return std::nullopt;
  std::vector<Column> columns;
  for (const auto& [col, values] : found) {
    times.columns.push_back(col);
    columns.push_back(values);
  }
  times.values = combined_times(columns);
  return times;
}

std::vector<double> combined_times(std::span<const Column> columns) {
  std::vector<double> times(columns[0].rows());
  for (const Column& column : columns) {
    const double part =
        columns.size() > 1 && is_plain_number(column) ? part_seconds(column.name()) : 0;
    for (Index row = 0; row < column.rows(); ++row)
      times[row] += column.number(row) * std::max(part, 1.0);
  }
  return times;
}

std::vector<Index> time_order(const Table& table, const RowTimes& times, const RowSet& rows) {
  std::vector<double> values(rows.count);
  for (Index i = 0; i < rows.count; ++i) {
    values[i] = times.values[rows[i]];
    if (std::isnan(values[i])) {
      fail<DataError>("{}: the time is missing, so the row has no place in the order; fill it in",
                      table.place(rows[i], times.columns[0]));
    }
  }
  if (const Trend trend(values); trend.rises >= trend.falls) return rising_order(values);
  std::reverse(values.begin(), values.end());
  std::vector<Index> order = rising_order(values);
  for (Index& position : order) position = rows.count - 1 - position;
  return order;
}

}  // namespace randlearn
