#include "data/calendar.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "data/dates.h"
#include "data/split.h"
#include "data/typing.h"
#include "data/values.h"
#include "data/zone.h"

namespace randlearn {
namespace {

constexpr double kWeek = 7 * kDay;
constexpr double kYear = 365.2425 * kDay;

bool is_order(Reading reading) {
  return reading == Reading::day_first || reading == Reading::month_first ||
         reading == Reading::year_first;
}

// The levels of a column, read in one order.
struct Attempt {
  Reading order;
  std::vector<double> seconds = {};  // on the clock
  std::vector<int> short_years = {};
  Index strays = 0;
  std::int32_t first_stray = -1;

  Attempt(const Column& column, Reading order, int first_year = kFirstYear) : order(order) {
    DateReader reader(order, first_year);
    const std::vector<Index> counts = counts_in(column, {column.rows()});
    for (const std::string& level : column.levels()) {
      const bool gap = counts[seconds.size()] == 0 || is_gap(trim(level));
      std::optional<Moment> moment;
      if (!gap) moment = reader.read(level);
      if (!moment && !gap && strays++ == 0) first_stray = static_cast<std::int32_t>(seconds.size());
      seconds.push_back(moment ? static_cast<double>(*moment) : NAN);
      if (!std::isnan(seconds.back()) && reader.had_short_year())
        short_years.push_back(civil_of(static_cast<Moment>(seconds.back())).year);
    }
  }

  void refuse_strays(const Table& table, Index col, const Column& column) const {
    if (strays == 0) return;
    fail<DataError>("{}: {} is not a date like the others; correct it, {}",
                    table.place(first_row_of(column, first_stray), col),
                    quote(column.levels()[first_stray]),
                    way_out(table, "list it in `missing`, or name the `date_order`",
                            "replace it with NaN, or convert the column to dates"));
  }
};

// Adds the fractions of seconds. If levels have offsets, all become instants, and the zone is
// returned: one whose clocks they follow, or UTC if they come from several.
std::string take_endings(const std::vector<std::string>& levels, std::vector<double>& seconds,
                         bool with_zones) {
  std::vector<ZonedInstant> seen;
  std::vector<std::size_t> local;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (std::isnan(seconds[i])) continue;
    const ZonedText parts = split_zone(levels[i]);
    seconds[i] += parts.fraction;
    if (parts.zoned && with_zones) {
      seconds[i] -= static_cast<double>(parts.offset);
      seen.push_back({static_cast<Moment>(seconds[i]), parts.offset});
    } else {
      local.push_back(i);
    }
  }
  if (seen.empty()) return {};
  std::string name = zone_fitting(seen);
  if (name.empty()) name = "UTC";
  const Zone zone(name);
  for (const std::size_t i : local) {
    const auto clock = static_cast<Moment>(seconds[i]);
    seconds[i] += static_cast<double>(zone.instant_of(clock) - clock);
  }
  return name;
}

bool is_mostly_dates(const std::vector<std::string>& levels) {
  const std::size_t step = levels.size() / 20 + 1;
  Index balance = 0;
  for (std::size_t i = 0; i < levels.size(); i += step) {
    if (!is_gap(trim(levels[i]))) balance += is_date(levels[i]) ? 1 : -2;
  }
  return balance > 0;
}

// Such as 20241231.
bool holds_compact_dates(const Column& column) {
  Index count = 0;
  for (Index row = 0; row < column.rows(); ++row) {
    if (column.is_missing(row)) continue;
    const double value = column.number(row);
    if (!(value > 1900e4 && value < 2100e4) || !parse_date(format_number(value), "%Y%m%d"))
      return false;
    ++count;
  }
  return count >= (folded(column.name()).find("date") != std::string::npos ? 1 : 30);
}

}  // namespace

std::optional<Reading> date_reading(const Table& table, Index col, bool strict) {
  const Column& column = table[col];
  const Reading given = column.reading();
  if (given == Reading::as_is) return std::nullopt;
  if (!column.is_categorical()) {
    if (given == Reading::seconds) return given;
    return holds_compact_dates(column) ? std::optional(Reading::automatic) : std::nullopt;
  }
  if (!is_mostly_dates(column.levels())) return std::nullopt;
  if (!strict) return given;
  // Dates whose spelling leaves no doubt need no order.
  const Attempt plain(column, is_order(given) ? given : Reading::automatic);
  if (is_order(given)) plain.refuse_strays(table, col, column);
  if (plain.strays == 0) return plain.order;

  const Attempt days(column, Reading::day_first);
  const Attempt months(column, Reading::month_first);
  if (days.strays == 0 && months.strays == 0) {
    const auto same = [](double a, double b) { return a == b || std::isnan(a); };
    const auto differs = std::ranges::mismatch(days.seconds, months.seconds, same).in1;
    const auto level = static_cast<std::int32_t>(differs - days.seconds.begin());
    // Points are for the day first wherever they are usual.
    if (level == std::ssize(days.seconds) || column.levels()[level].find('.') < 3)
      return days.order;
    fail<DataError>(
        "{}: {} may have the day or the month first; {}",
        table.place(first_row_of(column, level), col), quote(column.levels()[level]),
        way_out(table, "set `date_order` to dmy or mdy", "convert the column to dates"));
  }
  const Attempt& best = days.strays <= months.strays ? days : months;
  if (best.strays > 0 && Attempt(column, Reading::year_first).strays == 0)
    return Reading::year_first;
  best.refuse_strays(table, col, column);
  return best.order;
}

Column seconds_of(const Table& table, Index col, Reading order, std::optional<int> first_year,
                  bool with_zones) {
  if (table[col].reading() == Reading::seconds && !table[col].is_categorical()) return table[col];
  const Column column = table[col].to_categories();
  if (is_order(column.reading())) order = column.reading();
  Attempt attempt(column, order, first_year.value_or(kFirstYear));
  if (attempt.strays > 0 && !is_order(column.reading())) {
    const Table alone = with_columns(table, {column.read_as(Reading::automatic)});
    Attempt other(column, date_reading(alone, 0).value_or(order), first_year.value_or(kFirstYear));
    // With two digits for the year, nearly any date can be read with the year first.
    if (!is_order(order) || other.order != Reading::year_first) attempt = std::move(other);
  }
  attempt.refuse_strays(table, col, column);
  if (!first_year && !attempt.short_years.empty())
    attempt = Attempt(column, attempt.order, first_year_for(attempt.short_years));
  std::string zone = take_endings(column.levels(), attempt.seconds, with_zones);
  return Column::numbers(column.name(), numbers_by_level(column, attempt.seconds))
      .read_as(Reading::seconds)
      .written_as({.zone = std::move(zone)});
}

Column on_clock_of(const std::string& zone, const Column& seconds) {
  constexpr double kLatest = 1e13;  // far beyond any calendar
  if (seconds.notation().zone.empty()) return seconds;
  const Zone clock(zone.empty() ? seconds.notation().zone : zone);
  const auto local = [&](double time) {
    return std::abs(time) < kLatest
               ? time + static_cast<double>(clock.offset_at(static_cast<Moment>(time)))
               : time;
  };
  return Column::numbers(seconds.name(), numbers_in(seconds, local)).read_as(Reading::seconds);
}

std::vector<double> calendar_periods(const Column& seconds, const RowSet& rows) {
  const std::vector<double> times =
      sorted_distinct(vector_of(rows.count, [&](Index i) { return seconds.number(rows[i]); }));
  if (times.size() < 2) return {};
  const double span = times.back() - times.front();
  double least_gap = span;
  for (std::size_t i = 1; i < times.size(); ++i)
    least_gap = std::min(least_gap, times[i] - times[i - 1]);
  const auto moves_in = [&](double period) {
    return std::any_of(times.begin(), times.end(),
                       [&](double time) { return std::fmod(time - times[0], period) != 0; });
  };
  std::vector<double> periods;
  if (2 * span > kDay && moves_in(kDay)) periods.push_back(kDay);
  if (span > kWeek && least_gap < 4 * kWeek && moves_in(kWeek)) periods.push_back(kWeek);
  if (span > 0.9 * kYear && least_gap < 0.9 * kYear) periods.push_back(kYear);
  return periods;
}

}  // namespace randlearn
