#include "model/sequences/step_order.h"

#include <numeric>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/roles.h"
#include "data/split.h"
#include "data/values.h"
#include "model/sequences/recurrence.h"

namespace randlearn {
namespace {

constexpr double kHour = 3600;

std::vector<Index> starts_of(const Table& steps) {
  return steps.groups() != nullptr ? steps.groups()->starts : std::vector<Index>{0, steps.rows()};
}

// A column called "t" may be a temperature. Times are evenly spaced, or count from 1970.
bool are_times(const Table& steps, std::vector<double> values) {
  constexpr Index kLeastRows = 8;
  constexpr double kLeastEpoch = 1e8;
  if (std::ranges::all_of(values, [](double time) { return time > kLeastEpoch; })) return true;
  if (std::ranges::any_of(values, [](double time) { return std::isnan(time); })) return false;
  const std::vector<Index> starts = starts_of(steps);
  Index even = 0;
  for (std::size_t i = 1; i < starts.size(); ++i) {
    std::sort(values.begin() + starts[i - 1], values.begin() + starts[i]);
    for (Index row = starts[i - 1] + 2; row < starts[i]; ++row) {
      const double gap = values[row] - values[row - 1];
      if (!(gap > 0)) return false;
      if (std::abs(gap - (values[row - 1] - values[row - 2])) < gap / 100) ++even;
    }
  }
  return even >= kLeastRows && 2 * even > steps.rows();
}

// Texts under such a name that hardly ever repeat within a sequence are no categories.
void refuse_unread_times(const Table& steps) {
  constexpr Index kFewLevels = 24;
  const Index length = steps.rows() / (std::ssize(starts_of(steps)) - 1);
  for (Index col = 0; col < steps.cols(); ++col) {
    const Column& column = steps[col];
    if (!column.is_categorical() || column.reading() == Reading::as_is) continue;
    const std::string name = folded(column.name());
    const std::vector<std::string_view> words = split(name, " _.-");
    const auto is_timely = [](std::string_view word) {
      return word == "datetime" || (word != "t" && is_time_name(std::string(word)));
    };
    if (std::ssize(column.levels()) <= std::max(kFewLevels, length / 2) ||
        !(name == "t" || is_timely(words.back()) || words.front() == "date") ||
        date_reading(steps, col, false))
      continue;
    fail<DataError>(
        "{}: {} cannot be read as a time, so the order of the steps is not known; write times as "
        "2024-03-31 14:00, or put the rows oldest first and leave the column out (--ignore)",
        steps.place(-1, col), quote(column.levels()[std::max(column.code(0), 0)]));
  }
}

// On a night in autumn, local clocks go through one hour twice.
bool is_clock_change(double before, double now) {
  const double hour = std::floor(now / kHour);
  return hour == std::floor(before / kHour) && std::fmod(hour + 1, 24) <= 4 &&
         now - hour * kHour < kHour / 2 && before - hour * kHour >= kHour / 2;
}

// Whether the rows are oldest first, for a `direction` of 1, or newest first for -1.
bool runs_in(std::span<const double> times, int direction) {
  constexpr std::size_t kStepsAroundChange = 8;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double before = times[direction > 0 ? i - 1 : i];
    const double now = times[direction > 0 ? i : i - 1];
    if (!(before <= now) && (times.size() < kStepsAroundChange || !is_clock_change(before, now)))
      return false;
  }
  return !std::isnan(times[0]);
}

// `rows` has those of one sequence. Steps of one time can keep their order only if they stand
// together, though a few strays do no harm.
void sort_sequence(const Table& steps, const RowTimes& times, std::span<Index> rows) {
  const std::span<const double> own = std::span(times.values).subspan(rows[0], rows.size());
  if (runs_in(own, 1)) return;
  if (runs_in(own, -1)) return std::reverse(rows.begin(), rows.end());
  const RowSet set{std::ssize(rows), {rows.begin(), rows.end()}};
  const std::vector<Index> order = time_order(steps, times, set);
  std::vector<Index> strays;
  for (Index i = 0; i < set.count; ++i) {
    rows[i] = set[order[i]];
    if (i > 0 && own[order[i]] == own[order[i - 1]] && std::abs(order[i] - order[i - 1]) > 1)
      strays.push_back(i);
  }
  if (20 * std::ssize(strays) <= set.count) return;
  fail<DataError>(
      "{}: it has the same time as {}, and the rows are not sorted by time, so the order of the "
      "steps is not known; give several sequences as such (--sequence), or sort the rows",
      steps.place(rows[strays[0]], times.columns[0]), steps.place(rows[strays[0] - 1]));
}

// A column that was constant in training is no input, and so may come as text.
Column as_numbers(const Column& column) {
  if (!column.is_categorical()) return column;
  std::vector<double> meanings;
  for (const std::string& level : column.levels())
    meanings.push_back(parse_number(level).value_or(NAN));
  return Column::numbers(column.name(), numbers_by_level(column, meanings));
}

std::optional<RowTimes> unless_empty(std::optional<RowTimes> times) {
  const auto is_gap = [](double time) { return std::isnan(time); };
  if (times && std::all_of(times->values.begin(), times->values.end(), is_gap)) return std::nullopt;
  return times;
}

}  // namespace

std::optional<RowTimes> step_times(const Table& steps) {
  if (steps.rows() == 0 || (steps.groups() != nullptr && !steps.groups()->parents.empty()))
    return std::nullopt;
  std::optional<RowTimes> times = unless_empty(find_times(steps));
  if (times && (times->dated || are_times(steps, times->values))) return times;
  refuse_unread_times(steps);
  return std::nullopt;
}

std::optional<RowTimes> step_times(const ModelParts& model, const Table& steps) {
  const auto* recurrence = model.map_as<Recurrence>();
  if (recurrence == nullptr || recurrence->clock.empty() || steps.rows() == 0) return std::nullopt;
  const std::vector<Index> positions = match_columns(model.encoder, steps);
  RowTimes times;
  std::vector<Column> columns;
  for (const Index col : recurrence->clock) {
    const Index at = positions[col];
    if (at < 0) return std::nullopt;
    const std::optional<Reading> dates = model.encoder.columns[col].dates;
    times.columns.push_back(at);
    columns.push_back(dates ? seconds_of(steps, at, *dates) : as_numbers(steps[at]));
  }
  times.values = combined_times(columns);
  return unless_empty(std::move(times));
}

RowOrder::RowOrder(std::vector<Index> rows) : rows_(std::move(rows)) {
  if (std::is_sorted(rows_.begin(), rows_.end())) rows_.clear();
}

RowOrder::RowOrder(const Table& steps, const std::optional<RowTimes>& times) {
  if (!times) return;
  std::vector<Index> rows(steps.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<Index> starts = starts_of(steps);
  for (std::size_t i = 1; i < starts.size(); ++i)
    sort_sequence(steps, *times, std::span(rows).subspan(starts[i - 1], starts[i] - starts[i - 1]));
  *this = RowOrder(std::move(rows));
}

Table RowOrder::sorted(const Table& table) const {
  if (as_given() || table.cols() == 0 || table.rows() != std::ssize(rows_)) return table;
  const Table rows = take_rows(table, rows_);
  return table.groups() != nullptr ? rows.with_groups(*table.groups()) : rows;
}

Dataset RowOrder::sorted(const Dataset& data) const {
  return {sorted(data.inputs), sorted(data.targets), sorted(data.weights), sorted(data.groups)};
}

Dataset oldest_first(const Dataset& data) {
  return RowOrder(data.inputs, step_times(data.inputs)).sorted(data);
}

Dataset oldest_first(const ModelParts& model, const Dataset& data) {
  return RowOrder(data.inputs, step_times(model, data.inputs)).sorted(data);
}

void follow_times(std::optional<double>& latest, const Table& steps,
                  const std::optional<RowTimes>& times) {
  if (!times) return latest.reset();
  const std::vector<Index> starts = starts_of(steps);
  const auto values = times->values.begin();
  const auto first = std::min_element(values, values + starts[1]);
  if (latest && *first < *latest && !is_clock_change(*latest, *first)) {
    fail<DataError>(
        "{}: this step is older than some that have been taken already, and rows that come in "
        "pieces cannot be sorted; give them oldest first, or as a new sequence",
        steps.place(first - values, times->columns[0]));
  }
  latest = *std::max_element(values + starts.rbegin()[1], times->values.end());
}

}  // namespace randlearn
