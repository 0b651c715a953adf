#include "data/timeline.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"
#include "data/dates.h"
#include "data/roles.h"
#include "data/split.h"

namespace randlearn {
namespace {

using Unit = Timeline::Unit;
using Values = std::vector<double>;

constexpr double kYear = 365.25;

// Times as positions that should be evenly spaced.
struct Spacing {
  Timeline timeline;
  Values positions;
  std::vector<Index> uneven = {};  // the rows that do not come one step after the last
};

Spacing spacing_of(Timeline timeline, Values positions) {
  Values steps;
  for (std::size_t i = 1; i < positions.size(); ++i)
    steps.push_back(positions[i] - positions[i - 1]);
  Values sorted = steps;
  std::sort(sorted.begin(), sorted.end());
  Spacing spacing{std::move(timeline), std::move(positions)};
  const double usual = spacing.timeline.step = sorted[sorted.size() / 2];
  for (Index i = 0; i < std::ssize(steps); ++i) {
    if (std::abs(steps[i] - usual) >
            (spacing.timeline.unit == Unit::numbers ? 0.2 : 0.01) * std::abs(usual) ||
        usual == 0)
      spacing.uneven.push_back(i + 1);
  }
  if (spacing.uneven.empty() && spacing.timeline.unit == Unit::numbers) {
    spacing.timeline.step =
        (spacing.positions.back() - spacing.positions.front()) / static_cast<double>(steps.size());
  }
  return spacing;
}

// The moment that a rule by months gives for the month of `time`.
Moment in_month(const Timeline& rule, CivilTime time) {
  time.day = rule.unit == Unit::months ? rule.day : 31;
  if (rule.unit == Unit::first_weekdays) time.day = 1;
  Moment moment = moment_of(time);
  while (rule.unit != Unit::months && weekday_of(moment) >= 5)
    moment += rule.unit == Unit::first_weekdays ? kDay : -kDay;
  return moment;
}

Spacing date_spacing(const std::vector<Moment>& moments, const std::string& pattern) {
  const auto all = [&](const auto& holds) {
    return std::all_of(moments.begin(), moments.end(), holds);
  };
  Timeline rule{.last = static_cast<double>(std::max(moments.front(), moments.back())),
                .pattern = pattern};
  const auto by = [&](Unit unit, const auto& position) {
    Values positions(moments.size());
    std::transform(moments.begin(), moments.end(), positions.begin(), position);
    rule.unit = unit;
    return spacing_of(rule, std::move(positions));
  };
  for (const Moment moment : moments) rule.day = std::max(rule.day, civil_of(moment).day);
  const int second = civil_of(moments[0]).second;
  const bool daily = all([&](Moment moment) { return civil_of(moment).second == second; });
  for (const Unit unit : {Unit::months, Unit::first_weekdays, Unit::last_weekdays}) {
    rule.unit = unit;
    if (daily && all([&](Moment moment) { return in_month(rule, civil_of(moment)) == moment; })) {
      return by(unit,
                [](Moment moment) { return 12 * civil_of(moment).year + civil_of(moment).month; });
    }
  }
  Spacing plain = by(Unit::seconds, [](Moment moment) { return moment; });
  if (!daily || std::abs(plain.timeline.step) != kDay ||
      !all([](Moment moment) { return weekday_of(moment) < 5; }))
    return plain;
  return by(Unit::weekdays, [&](Moment moment) {
    return ((moment - second) / kDay + 3 - weekday_of(moment)) / 7 * 5 + weekday_of(moment);
  });
}

// Day and month may be either way round, and where the clocks change, the rows may keep to local
// time or to universal time. The most even reading wins.
std::optional<Spacing> read_dates(std::vector<std::string> texts, Reading order) {
  std::vector<Moment> offsets;
  const std::string ending(split_zone(texts.back()).ending);
  for (std::string& text : texts) {
    const ZonedText parts = split_zone(text);
    offsets.push_back(parts.offset);
    text = std::string(parts.local);
  }
  std::optional<Spacing> best;
  for (const std::string& pattern : date_patterns(texts)) {
    if (order > Reading::automatic && !has_order(pattern, order)) continue;
    for (const bool universal : {false, true}) {
      std::vector<Moment> moments;
      moments.reserve(texts.size());
      for (std::size_t i = 0; i < texts.size(); ++i)
        moments.push_back(*parse_date(texts[i], pattern) +
                          (universal ? offsets.back() - offsets[i] : 0));
      Spacing spacing = date_spacing(moments, pattern + ending);
      if (!best || spacing.uneven.size() < best->uneven.size()) best = std::move(spacing);
    }
  }
  return best;
}

std::vector<std::string> texts_of(const Table& table, Index col) {
  const Column column = table[col].to_categories();
  std::vector<std::string> texts;
  for (Index row = 0; row < table.rows(); ++row) {
    if (column.is_missing(row)) fail<DataError>("{}: the time is missing", table.place(row, col));
    texts.push_back(column.levels()[column.code(row)]);
  }
  return texts;
}

Spacing read_times(const Table& table, Index col) {
  const std::vector<std::string> texts = texts_of(table, col);
  if (std::optional<Spacing> dates = read_dates(texts, table[col].reading()))
    return std::move(*dates);
  const std::vector<std::string> patterns =
      date_patterns({std::string(split_zone(texts[0]).local)});
  Values numbers;
  for (const std::string& text : texts) {
    const std::optional<double> number = parse_number(trim(text));
    const auto reads = [&](const std::string& pattern) {
      return parse_date(split_zone(text).local, pattern).has_value();
    };
    if (number && std::isfinite(*number)) {
      numbers.push_back(*number);
    } else if (std::none_of(patterns.begin(), patterns.end(), reads)) {
      fail<DataError>(
          "{}: {} is not a number, nor a date in a known spelling that the others share; write it "
          "like 2024-12-31 23:59, or leave the column out",
          table.place(&text - texts.data(), col), quote(text));
    }
  }
  if (numbers.size() < texts.size())
    fail<DataError>("{}: the dates are not all spelt one way", table.place(-1, col));
  return spacing_of({.last = std::max(numbers.front(), numbers.back())}, numbers);
}

bool counts_time(const Column& column) {
  const bool named = is_time_name(column.name()) || folded(column.name()) == "index";
  const double step = column.number(1) - column.number(0);
  for (Index row = 1; row < column.rows(); ++row) {
    const double next = column.number(row) - column.number(row - 1);
    if (!(next * step > 0) || (!named && std::abs(next - step) > 1e-9 * std::abs(step)))
      return false;
  }
  return !column.name().empty();
}

Index find_times(const Table& table) {
  Index found = -1;
  for (Index col = 0; col < table.cols(); ++col) {
    if (!table[col].is_categorical()) continue;
    if (found >= 0)
      fail<DataError>(
          "{}: a series has numbers and one column of times, but this is a second column of text; "
          "leave one out",
          table.place(-1, col));
    found = col;
  }
  return found < 0 && table.cols() > 1 && counts_time(table[0]) ? 0 : found;
}

void check_order(const Table& table, Index col, const Spacing& spacing,
                 std::vector<std::string>& warnings) {
  for (const Index row : spacing.uneven) {
    if ((spacing.positions[row] - spacing.positions[row - 1]) * spacing.timeline.step > 0) continue;
    fail<DataError>(
        "{}: the time is repeated or out of order; sort the rows, with one for each time",
        table.place(row, col));
  }
  if (spacing.uneven.empty()) return;
  warnings.push_back(
      fmt::format("{}: the times are not evenly spaced here and at {} other rows, but each row is "
                  "taken as one step",
                  table.place(spacing.uneven[0], col), spacing.uneven.size() - 1));
}

void check_values(const Table& table, Index col) {
  for (Index row = 0; row < table.rows(); ++row) {
    const double value = table[col].number(row);
    if (std::abs(value) < 1e100) continue;
    fail<DataError>("{}: the value is {}; fill in a usual one", table.place(row, col),
                    std::isnan(value) ? "missing (NaN)" : "infinite or too large");
  }
}

}  // namespace

std::string Timeline::text(Index steps) const {
  const double ahead = step * static_cast<double>(steps);
  if (unit == Unit::numbers)
    return format_number(parse_number(fmt::format("{:.13g}", last + ahead)).value_or(0));
  const auto moment = static_cast<Moment>(last);
  const auto whole = static_cast<Moment>(std::clamp(ahead, -1e12, 1e12));
  if (unit == Unit::seconds) return format_date(moment + whole, pattern);
  if (unit == Unit::weekdays) {
    const Moment days = weekday_of(moment) + whole;
    return format_date(moment + (whole + 2 * ((days - (days < 0 ? 4 : 0)) / 5)) * kDay, pattern);
  }
  CivilTime time = civil_of(moment);
  time.month += static_cast<int>(std::clamp<Moment>(whole, -200'000, 200'000));
  return format_date(in_month(*this, time), pattern);
}

std::vector<double> Timeline::cycles() const {
  Values lengths;
  if (unit == Unit::seconds) lengths = {kDay, 7 * kDay, kYear * kDay};
  if (unit == Unit::weekdays) lengths = {5};
  if (unit >= Unit::months) lengths = {12};
  for (double& length : lengths) length /= step;
  std::erase_if(lengths, [](double length) { return length < 2; });
  return lengths;
}

Index likely_times(const Table& table) {
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical() && table[col].levels().size() > 1 &&
        read_dates(table[col].levels(), table[col].reading()))
      return col;
  }
  return table.cols() > 0 && table.rows() > 1 && !table[0].is_categorical() && counts_time(table[0])
             ? 0
             : -1;
}

Series series_of(const Table& table, std::vector<std::string>& warnings) {
  if (table.rows() < 2)
    fail<DataError>("{}: a series needs more than {} rows", table.place(), table.rows());
  const Index times = find_times(table);
  std::vector<Column> channels;
  for (Index col = 0; col < table.cols(); ++col) {
    if (col == times) continue;
    if (col == 0 && times > 0 && table.cols() > 2 && counts_time(table[0])) {
      warnings.push_back(table.place(-1, 0) + ": left out, because it only counts the rows");
      continue;
    }
    check_values(table, col);
    channels.push_back(table[col]);
  }
  if (channels.empty())
    fail<DataError>("{}: there is no column of numbers to forecast", table.place());
  Series series{Table(std::move(channels)), {}, {.last = static_cast<double>(table.rows())}};
  if (times < 0) return series;
  const Spacing spacing = read_times(table, times);
  check_order(table, times, spacing, warnings);
  series.time_column = table[times].name();
  series.timeline = spacing.timeline;
  if (series.timeline.step < 0) {
    std::vector<Index> rows(table.rows());
    std::iota(rows.rbegin(), rows.rend(), 0);
    series.channels = take_rows(series.channels, rows);
    series.timeline.step *= -1;
  }
  return series;
}

}  // namespace randlearn
