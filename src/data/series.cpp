#include "data/series.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "data/gap_code.h"
#include "data/split.h"
#include "data/time_columns.h"
#include "data/time_grid.h"
#include "data/time_readings.h"
#include "data/values.h"

namespace randlearn {
namespace {

bool is_empty(const Table& table, Index row) {
  return std::all_of(table.columns().begin(), table.columns().end(),
                     [&](const Column& column) { return column.is_missing(row); });
}

// One reading of the times, on the grid that suits it best.
struct Arrangement {
  std::vector<Index> order;   // the rows, oldest first
  std::vector<double> times;  // in that order
  Index repeat = -1;          // the first place in it that has the time before
  TimeGrid grid;

  explicit Arrangement(const TimeReading& reading)
      : order(rising_order(reading.times)), grid{reading.spelling} {
    for (const Index row : order) times.push_back(reading.times[row]);
    const auto same = std::adjacent_find(times.begin(), times.end());
    if (same != times.end()) {
      repeat = same - times.begin() + 1;
      return;
    }
    grid = grid_of(times, reading.spelling);
    // Until the clocks change, both fit. Then hours keep to true time, and days to the clocks.
    if (grid.timeline.universal) grid.bits += grid.timeline.step < kDay ? -0.5 : 0.5;
  }

  [[nodiscard]] auto rank() const { return std::tuple(repeat >= 0, !grid.holds(), grid.bits); }

  // The place of the first time that is off the grid, or else of the one after the longest pause.
  [[nodiscard]] Index oddest() const {
    const auto stray = std::find(grid.steps.begin(), grid.steps.end(), TimeGrid::kStray);
    if (stray != grid.steps.end()) return stray - grid.steps.begin();
    std::vector<double> pauses(times.size());
    std::adjacent_difference(times.begin(), times.end(), pauses.begin());
    return std::max_element(pauses.begin() + 1, pauses.end()) - pauses.begin();
  }
};

// Points are for the day first wherever they are usual.
bool are_rivals(const Arrangement& days, const Arrangement& months) {
  const Timeline& one = days.grid.timeline;
  const Timeline& other = months.grid.timeline;
  const auto starts = [](const Timeline& timeline, std::string_view fields) {
    return timeline.pattern.find_first_of(fields) == 1 && timeline.pattern[2] != '.';
  };
  return days.rank() == months.rank() && starts(one, "de") && starts(other, "mn") &&
         one.text(1) != other.text(1);
}

Arrangement arrange(const Table& times, const TimeReadings& found) {
  std::vector<Arrangement> all(found.readings.begin(), found.readings.end());
  const Arrangement& best = *std::ranges::min_element(all, {}, &Arrangement::rank);
  const Index col = found.columns[0];
  if (best.repeat >= 0) {
    const Index earlier = best.order[best.repeat - 1];
    fail<DataError>(
        "{}: the time is repeated from {}; keep one row for each time, and forecast one series at "
        "a time",
        times.place(best.order[best.repeat], col),
        times.lines().empty() ? fmt::format("row {}", earlier)
                              : fmt::format("line {}", times.lines()[earlier]));
  }
  if (!best.grid.holds()) {
    fail<DataError>(
        "{}: the times follow no even pattern, as here; resample the rows, or to take each as one "
        "step, put the oldest first and drop or `ignore` the column",
        times.place(best.order[best.oddest()], col));
  }
  for (const Arrangement& other : all) {
    if (are_rivals(best, other))
      fail<DataError>(
          "{}: the dates may have the day or the month first; {}", times.place(-1, col),
          way_out(times, "set `date_order` to dmy or mdy", "convert the column to dates"));
  }
  return best;
}

// Sets the timeline, and returns the row of each step, or -1.
std::vector<Index> lay_out(const Table& times, Series& series, std::vector<std::string>& warnings) {
  const TimeReadings found = time_readings(times);
  const Arrangement best = arrange(times, found);
  for (const Index col : found.columns)
    series.time_column += (col == found.columns[0] ? "" : "_") + times[col].name();
  series.timeline = best.grid.timeline;
  std::vector<Index> rows(best.grid.length, -1);
  for (std::size_t i = 0; i < best.order.size(); ++i) {
    if (best.grid.steps[i] != TimeGrid::kStray) rows[best.grid.steps[i]] = best.order[i];
  }
  if (best.grid.strays > 0) {
    warnings.push_back(fmt::format(
        "{}: the time is outside the pattern of the others, so the row is left out ({} in all)",
        times.place(best.order[best.oddest()], found.columns[0]), best.grid.strays));
  }
  return rows;
}

void check_channels(const Table& channels, bool timed) {
  for (Index col = 0; col < channels.cols(); ++col) {
    const Column& column = channels[col];
    if (column.is_categorical() || column.reading() == Reading::seconds) {
      fail<DataError>(
          "{}: a series has numbers and their times, but this is {}; drop or `ignore` it",
          channels.place(-1, col),
          timed ? "a second column of text or dates" : "text that is not read as times");
    }
    for (Index row = 0; row < channels.rows(); ++row) {
      if (std::abs(column.number(row)) >= 1e100)
        fail<DataError>("{}: the value is infinite or too large; correct it, or leave it empty",
                        channels.place(row, col));
    }
    refuse_gap_code(channels, col, {channels.rows()});
  }
  if (channels.cols() == 0)
    fail<DataError>("{}: there is no column of numbers to forecast", channels.place());
}

// `rows` has the table's row for each step, or -1.
void check_gaps(const Series& series, const Table& channels, const std::vector<Index>& rows,
                std::vector<std::string>& warnings) {
  const Index steps = std::ssize(rows);
  Index gaps = 0;
  Index first = steps;
  for (Index col = 0; col < channels.cols(); ++col) {
    Index missing = 0;
    for (Index step = 0; step < steps; ++step) {
      if (!std::isnan(series.values(step, col))) continue;
      ++missing;
      first = std::min(first, step);
    }
    if (2 * missing > steps) {
      fail<DataError>("{}: {} of {} steps have no value; drop or `ignore` the column",
                      channels.place(-1, col), missing, steps);
    }
    if (channels[col].is_missing(rows.back())) {
      fail<DataError>(
          "{}: the last value is missing, and a forecast starts from it; fill it in, or drop the "
          "row",
          channels.place(rows.back(), col));
    }
    gaps += missing;
  }
  if (gaps == 0) return;
  warnings.push_back(fmt::format(
      "{}: {} of {} values are missing, the first at {}, and are filled in from those around them",
      channels.place(), gaps, steps * channels.cols(), series.timeline.text(first + 1 - steps)));
}

}  // namespace

std::pair<Table, Table> split_times(const Table& table, bool keep_one) {
  std::vector<TimeRole> roles = time_roles(table);
  const auto is_channel = [&](Index col) {
    return roles[col] == TimeRole::none && !table[col].is_categorical();
  };
  bool bare = keep_one;
  for (Index col = 0; col < table.cols(); ++col) bare = bare && !is_channel(col);
  for (Index col = table.cols() - 1; bare && col >= 0; --col) {
    if (table[col].is_categorical() || roles[col] == TimeRole::dates) continue;
    roles[col] = TimeRole::none;
    bare = false;
  }
  std::vector<Column> times;
  std::vector<Column> others;
  const bool timed = any_between(roles, TimeRole::dates, TimeRole::counter);
  for (Index col = 0; col < table.cols(); ++col) {
    if (roles[col] == TimeRole::none) others.push_back(table[col]);
    if (roles[col] != TimeRole::none && timed) times.push_back(table[col]);
  }
  return {times.empty() ? Table() : with_columns(table, std::move(times)),
          others.empty() ? Table({}, table.source()) : with_columns(table, std::move(others))};
}

Series series_of(const Table& times, const Table& channels, std::vector<std::string>& warnings) {
  check_channels(channels, times.cols() > 0);
  if (times.cols() > 0 && times.rows() != channels.rows())
    fail<UsageError>("there are {} times for {} rows", times.rows(), channels.rows());
  // A row with neither a time nor a value is nothing, where other rows have times.
  std::vector<Index> kept;
  for (Index row = 0; row < channels.rows(); ++row) {
    if (times.cols() == 0 || !is_empty(times, row) || !is_empty(channels, row)) kept.push_back(row);
  }
  if (kept.size() < 2)
    fail<DataError>("{}: a series needs more than {} rows", channels.place(), kept.size());
  Series series{.names = channels.names(), .timeline = {.last = static_cast<double>(kept.size())}};
  std::vector<Index> rows = kept;
  if (times.cols() > 0) {
    rows = lay_out(std::ssize(kept) == times.rows() ? times : take_rows(times, kept), series,
                   warnings);
    for (Index& row : rows) row = row < 0 ? row : kept[row];
  }
  const auto has_value = [&](Index row) { return row >= 0 && !is_empty(channels, row); };
  if (const auto start = std::find_if(rows.begin(), rows.end(), has_value); start != rows.end())
    rows.erase(rows.begin(), start);
  series.values = Matrix(std::ssize(rows), channels.cols());
  for (Index step = 0; step < std::ssize(rows); ++step) {
    for (Index col = 0; col < channels.cols(); ++col)
      series.values(step, col) = rows[step] < 0 ? NAN : channels[col].number(rows[step]);
  }
  check_gaps(series, channels, rows, warnings);
  return series;
}

}  // namespace randlearn
