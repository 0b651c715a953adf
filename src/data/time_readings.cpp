#include "data/time_readings.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/roles.h"
#include "data/split.h"
#include "data/time_columns.h"
#include "data/time_patterns.h"
#include "data/values.h"
#include "data/zone.h"

namespace randlearn {
namespace {

using Role = TimeRole;
using Values = std::vector<double>;

constexpr double kHour = 3600;
constexpr int kMostDigits = 6;  // that a double has room for, beside the seconds since 1970

// Dates as the clocks showed them.
struct Dates {
  Values local;
  std::string pattern;
  int digits = 0;
  Values instants = {};  // if there is a zone
  std::string zone = {};
};

Moment whole(double seconds) { return static_cast<Moment>(std::floor(seconds)); }

// Positive if the values mostly rise, as a share of their changes.
double direction_of(const Values& values) {
  const Trend trend(values);
  return static_cast<double>(trend.rises - trend.falls) /
         static_cast<double>(std::max<Index>(trend.rises + trend.falls, 1));
}

// How often values that come round, as hours do, have done so at each row. Shuffled ones never do.
Values rounds_of(const Values& values) {
  const double direction = direction_of(values);
  Values rounds(values.size());
  for (std::size_t i = 1; i < values.size() && std::abs(direction) >= 0.4; ++i) {
    const bool turns = (values[i] - values[i - 1]) * direction < 0;
    rounds[i] = rounds[i - 1] + (turns ? std::copysign(1, direction) : 0);
  }
  return rounds;
}

int digits_of(const Values& seconds) {
  int digits = 0;
  const auto needs_more = [&](double time) {
    return std::abs(std::remainder(time - std::floor(time), std::pow(10, -digits))) > 5e-7;
  };
  while (digits < kMostDigits && std::ranges::any_of(seconds, needs_more)) digits += 3;
  return digits;
}

// In the spelling of ISO 8601.
Dates of_seconds(const Table& table, Index col, const Column& seconds) {
  Dates dates{.local = part_values(on_clock_of({}, seconds)), .zone = seconds.notation().zone};
  for (Index row = 0; row < table.rows(); ++row) {
    if (!(std::abs(dates.local[row]) < 2.5e11))
      fail<DataError>("{}: the time is missing, or in no calendar", table.place(row, col));
  }
  dates.digits = digits_of(dates.local);
  const std::string clock = dates.digits > 0 ? "%H:%M:%S.%f" : "%H:%M:%S";
  const bool midnights = std::all_of(dates.local.begin(), dates.local.end(),
                                     [](double time) { return std::fmod(time, kDay) == 0; });
  dates.pattern = midnights ? "%Y-%m-%d" : "%Y-%m-%dT" + clock;
  if (dates.zone.empty()) return dates;
  dates.pattern = "%Y-%m-%d " + clock + "%Z";
  dates.instants = part_values(seconds);
  return dates;
}

// Takes in the fractions of seconds and the offsets, and spells them as the last row does.
void add_endings(Dates& dates, const Column& texts) {
  std::vector<ZonedInstant> seen;
  for (Index row = 0; row < texts.rows(); ++row) {
    const ZonedText parts = split_zone(texts.levels()[texts.code(row)]);
    dates.local[row] += parts.fraction;
    if (parts.zoned) seen.push_back({whole(dates.local[row]) - parts.offset, parts.offset});
    if (!parts.ending.starts_with('.')) continue;
    const std::size_t end = parts.ending.find_first_not_of("0123456789", 1);
    dates.digits = std::clamp(static_cast<int>(std::min(end, parts.ending.size())) - 1,
                              dates.digits, kMostDigits);
  }
  const Index last = std::max_element(dates.local.begin(), dates.local.end()) - dates.local.begin();
  std::string ending(split_zone(texts.levels()[texts.code(last)]).ending);
  ending.erase(0, ending.find_first_not_of(".0123456789"));
  if (dates.digits > 0) dates.pattern += ".%f";
  if (std::ssize(seen) == texts.rows()) {
    dates.zone = zone_fitting(seen);
    if (dates.zone.empty()) dates.zone = offset_text(seen[last].offset);
    const Zone zone(dates.zone);
    for (Index row = 0; row < texts.rows(); ++row) {
      dates.instants.push_back(dates.local[row] - static_cast<double>(seen[row].offset));
      dates.local[row] =
          dates.instants[row] + static_cast<double>(zone.offset_at(seen[row].instant));
    }
    if (const std::size_t sign = ending.find_first_of("+-"); sign != std::string::npos) {
      const std::string_view form = ending.size() - sign == 5 ? "%z" : "%Z";
      ending = ending.substr(0, sign).append(ending.size() - sign == 3 ? "%o" : form);
    } else if (dates.zone.find('/') != std::string::npos) {
      ending = "%Z";  // as London's summer follows a winter of Z
    }
  }
  dates.pattern += ending;
}

Dates of_pattern(const Column& texts, const std::string& pattern) {
  Dates dates{Values(texts.rows()), pattern};
  std::vector<int> years;
  const auto read = [&](int first_year) {
    for (Index row = 0; row < texts.rows(); ++row) {
      const std::string_view text = split_zone(texts.levels()[texts.code(row)]).local;
      const Moment moment = parse_time(text, pattern, first_year).value_or(0);
      dates.local[row] = static_cast<double>(moment);
      years.push_back(civil_of(moment).year);
    }
  };
  read(kFirstYear);
  if (pattern.find("%y") != std::string::npos) read(first_year_for(years));
  add_endings(dates, texts);
  return dates;
}

void refuse_missing(const Table& table, Index col) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (table[col].is_missing(row))
      fail<DataError>("{}: the time is missing; fill it in, or drop the row",
                      table.place(row, col));
  }
}

[[noreturn]] void refuse_unread(const Table& table, Index col, Index row) {
  const Column texts = table[col].to_categories();
  fail<DataError>(
      "{}: {} is not a number, nor a date in a known spelling that the others share; write it like "
      "2024-12-31 23:59, or put the rows in order, oldest first, and drop or `ignore` the column",
      table.place(row, col), quote(texts.levels()[texts.code(row)]));
}

// Texts of several spellings go on in a plain one.
std::vector<Dates> dates_of(const Table& table, Index col) {
  if (table[col].reading() == Reading::seconds && !table[col].is_categorical())
    return {of_seconds(table, col, table[col])};
  const Column texts = table[col].to_categories();
  const Reading order = std::max(table[col].reading(), Reading::automatic);
  std::vector<Dates> found;
  for (const std::string& pattern : time_patterns(texts)) {
    if (order == Reading::automatic || has_order(pattern, order))
      found.push_back(of_pattern(texts, pattern));
  }
  if (!found.empty()) return found;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string& text = texts.levels()[texts.code(row)];
    if (!is_date(text) && !parse_date(text, "%Y%m%d")) refuse_unread(table, col, row);
  }
  const Table alone = with_columns(table, {texts.read_as(order)});
  return {of_seconds(table, col, seconds_of(alone, 0, date_reading(alone, 0).value_or(order)))};
}

Values numbers_of(const Table& table, Index col) {
  Values numbers = part_values(table[col]);
  for (Index row = 0; row < table.rows(); ++row) {
    if (!(std::abs(numbers[row]) < 1e100)) refuse_unread(table, col, row);
  }
  return numbers;
}

// Seconds since 1970, or thousandths of them and so on, show by their size.
TimeReading of_numbers(Values numbers) {
  for (const int digits : {0, 3, 6, 9}) {
    const double scale = std::pow(10, digits);
    const auto fits = [&](double value) {
      return value > 3e8 * scale && value < 4e9 * scale && value == std::floor(value);
    };
    if (!std::all_of(numbers.begin(), numbers.end(), fits)) continue;
    for (double& value : numbers) value /= scale;
    return {
        std::move(numbers),
        {.unit = Timeline::Unit::seconds, .pattern = digits > 0 ? "%s%f" : "%s", .digits = digits}};
  }
  return {std::move(numbers), {}};
}

// Times without a zone show one by an hour that comes twice, or else by one that is skipped.
void find_zone(Dates& dates) {
  Values sorted = dates.local;
  std::sort(sorted.begin(), sorted.end());
  std::vector<Moment> twice;
  std::vector<Moment> skipped;
  for (std::size_t i = 2; i < sorted.size(); ++i) {
    const double step = sorted[i] - sorted[i - 1];
    const double before = sorted[i - 1] - sorted[i - 2];
    if (step == 0 || before == 0) twice.push_back(whole(sorted[i - 1]));
    if (before <= kHour && step == before + kHour) skipped = {whole(sorted[i - 1] + before)};
  }
  if (twice.empty() && skipped.empty()) return;
  dates.zone = twice.empty() ? zone_skipping(skipped[0]) : zone_repeating(twice);
  if (dates.zone.empty()) return;
  const Zone zone(dates.zone);
  const bool rising = direction_of(dates.local) >= 0;
  std::set<double> seen;
  for (const double time : dates.local) {
    const bool repeated = std::binary_search(twice.begin(), twice.end(), whole(time));
    const bool later = repeated && seen.insert(time).second != rising;
    dates.instants.push_back(
        time + static_cast<double>(zone.instant_of(whole(time), later) - whole(time)));
  }
}

class Reader {
 public:
  explicit Reader(const Table& table) : table_(table), roles_(time_roles(table)) {}

  TimeReadings read() && {
    const Index numbers =
        has(Role::year) && any_between(roles_, Role::quarter, Role::day) ? -1 : best_numbers();
    if (const Index col = best_dates(); col >= 0) {
      for (Dates& dates : dates_of(table_, use(col))) add(std::move(dates));
    } else if (numbers >= 0) {
      result_.readings = {of_numbers(numbers_of(table_, use(numbers)))};
    } else if (has(Role::year) || has(Role::month) || has(Role::quarter)) {
      add(of_parts());
    } else if (has(Role::clock) || has(Role::hour)) {
      add_days_of_hours();
    } else {
      result_.readings = {of_numbers(numbers_of(table_, use(0)))};
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Index find(Role role) const {
    const auto found = std::find(roles_.begin(), roles_.end(), role);
    return found == roles_.end() ? -1 : found - roles_.begin();
  }
  [[nodiscard]] bool has(Role role) const { return find(role) >= 0; }

  Index use(Index col) {
    refuse_missing(table_, col);
    if (!contains(result_.columns, col)) result_.columns.push_back(col);
    return col;
  }

  Values part(Role role) {
    Values values = numbers_of(table_, use(find(role)));
    for (Index row = 0; row < table_.rows() && role == Role::month; ++row) {
      if (values[row] < 1 || values[row] > 12) refuse_unread(table_, find(role), row);
    }
    return values;
  }

  // Of several, one that tells the rows apart, and then one with a plain name. Equals must agree.
  [[nodiscard]] Index best_dates() const {
    std::map<std::pair<bool, bool>, std::vector<Index>> ranks;
    for (Index col = 0; col < table_.cols(); ++col) {
      const std::string& name = table_[col].name();
      if (roles_[col] == Role::dates)
        ranks[{repeats(table_[col]), !name.empty() && !is_time_name(name)}].push_back(col);
    }
    if (ranks.empty()) return -1;
    const std::vector<Index> best = ranks.begin()->second;
    for (const Index col : std::span(best).subspan(1)) {
      if (order_of(col) == order_of(best[0])) continue;
      fail<DataError>(
          "{}: these dates put the rows in another order than those of {}; drop or `ignore` one of "
          "the columns",
          table_.place(-1, col), quote(table_[best[0]].name()));
    }
    return best[0];
  }

  [[nodiscard]] std::vector<Index> order_of(Index col) const {
    refuse_missing(table_, col);
    return rising_order(dates_of(table_, col)[0].local);
  }

  // Numbers that go on as they are. A lone month or hour does, unless it comes round.
  [[nodiscard]] Index best_numbers() const {
    const auto counts = [&](Index col) {
      const Column& column = table_[col];
      return !repeats(column) && (!column.is_categorical() || column.levels().empty() ||
                                  parse_number(column.levels()[0]));
    };
    for (const Role role : {Role::year, Role::count, Role::quarter, Role::month, Role::week,
                            Role::day, Role::hour, Role::minute, Role::second}) {
      if (has(role) && counts(find(role))) return find(role);
    }
    for (const Role role : {Role::unread, Role::year, Role::count}) {
      if (has(role)) return find(role);
    }
    if (has(Role::month) || has(Role::quarter)) return -1;
    for (const Role role : {Role::week, Role::day}) {
      if (has(role) && !has(Role::counter)) return find(role);
    }
    return has(Role::clock) ? -1 : find(Role::counter);
  }

  // Without a column of years, one starts whenever the months come round.
  Dates of_parts() {
    Values years = has(Role::year) ? part(Role::year) : Values();
    if (!has(Role::month) && !has(Role::quarter)) return of_weeks_or_days(years);
    const bool quarters = !has(Role::month);
    Values months = part(quarters ? Role::quarter : Role::month);
    const bool daily = !quarters && has(Role::day);
    const Values days = daily ? part(Role::day) : Values(months.size(), 1);
    Dates dates{Values(months.size()), std::string(quarters ? "Q%q" : "%m") + (daily ? "-%d" : "")};
    if (years.empty()) {
      years = years_for(months, days);
    } else {
      dates.pattern.insert(0, "%Y-");
    }
    for (Index row = 0; row < table_.rows(); ++row) {
      const CivilTime time{static_cast<int>(years[row]),
                           static_cast<int>(quarters ? 3 * months[row] - 2 : months[row]),
                           static_cast<int>(days[row])};
      if (time.day > Timeline::kMonth || civil_of(moment_of(time)).day != time.day)
        fail<DataError>("{}: the month has no day {}; correct it",
                        table_.place(row, find(Role::day)), time.day);
      dates.local[row] = static_cast<double>(moment_of(time));
    }
    return dates;
  }

  static Values years_for(const Values& months, const Values& days) {
    Values keys(months.size());
    for (std::size_t row = 0; row < keys.size(); ++row) keys[row] = 100 * months[row] + days[row];
    Values years = rounds_of(keys);
    const auto leap = std::find(keys.begin(), keys.end(), 229);
    const double first = leap == keys.end() ? 2001 : 2004 - years[leap - keys.begin()];
    for (double& year : years) year = std::clamp(year + first, 1.0, 9999.0);
    return years;
  }

  Dates of_weeks_or_days(const Values& years) {
    const bool weeks = has(Role::week);
    Dates dates{part(weeks ? Role::week : Role::day), weeks ? "%G-W%V" : "%Y-%m-%d"};
    for (Index row = 0; row < table_.rows(); ++row) {
      const auto year = static_cast<int>(years[row]);
      const auto count = static_cast<int>(dates.local[row]);
      dates.local[row] = static_cast<double>(weeks ? week_start(year, count)
                                                   : moment_of({year, 1, 1}) + (count - 1) * kDay);
    }
    return dates;
  }

  // Seconds since midnight.
  Dates time_of_day() {
    if (has(Role::clock)) {
      Dates clock = dates_of(table_, use(find(Role::clock)))[0];
      if (clock.pattern.starts_with("%Y")) clock.pattern = "%H:%M:%S";
      return clock;
    }
    Dates clock{part(Role::hour), has(Role::second) ? "%H:%M:%S" : "%H:%M"};
    for (const Role role : {Role::minute, Role::second}) {
      const Values more = has(role) ? part(role) : Values(clock.local.size());
      for (std::size_t row = 0; row < more.size(); ++row)
        clock.local[row] = 60 * clock.local[row] + more[row];
    }
    return clock;
  }

  void add_days_of_hours() {
    Dates dates = time_of_day();
    const Values days = rounds_of(dates.local);
    for (std::size_t row = 0; row < days.size(); ++row) dates.local[row] += days[row] * kDay;
    result_.readings = {reading_of(dates, false)};
  }

  // Days that repeat take their times of day from other columns.
  void add_time_of_day(Dates& dates) {
    const auto is_midnight = [](double time) { return std::fmod(time, kDay) == 0; };
    if ((!has(Role::clock) && !has(Role::hour)) || !repeats(Column::numbers("", dates.local)) ||
        !std::all_of(dates.local.begin(), dates.local.end(), is_midnight))
      return;
    Dates clock = time_of_day();
    for (std::size_t row = 0; row < dates.local.size(); ++row) dates.local[row] += clock.local[row];
    if (dates.pattern.find("%M") == std::string::npos) {
      replace_all(clock.pattern, "%Z", "");
      dates.pattern += " " + clock.pattern;
    }
    dates.digits = std::max(dates.digits, clock.digits);
    dates.instants.clear();
  }

  static TimeReading reading_of(const Dates& dates, bool universal) {
    return {universal ? dates.instants : dates.local,
            {.unit = Timeline::Unit::seconds,
             .pattern = dates.pattern,
             .digits = dates.digits,
             .zone = dates.zone,
             .universal = universal}};
  }

  void add(Dates dates) {
    add_time_of_day(dates);
    result_.readings.push_back(reading_of(dates, false));
    if (dates.zone.empty()) find_zone(dates);
    if (!dates.instants.empty()) result_.readings.push_back(reading_of(dates, true));
  }

  const Table& table_;
  std::vector<Role> roles_;
  TimeReadings result_;
};

}  // namespace

TimeReadings time_readings(const Table& table) { return Reader(table).read(); }

}  // namespace randlearn
