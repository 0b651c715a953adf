#include "data/timeline.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"
#include "data/dates.h"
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
    if (std::abs(steps[i] - usual) > 0.2 * std::abs(usual) || usual == 0)
      spacing.uneven.push_back(i + 1);
  }
  if (spacing.uneven.empty() && spacing.timeline.unit == Unit::numbers) {
    spacing.timeline.step =
        (spacing.positions.back() - spacing.positions.front()) / static_cast<double>(steps.size());
  }
  return spacing;
}

bool ends_month(Moment moment) { return civil_of(moment + kDay).day == 1; }

Spacing date_spacing(const std::vector<std::string>& texts, const std::string& pattern) {
  std::vector<Moment> moments(texts.size());
  std::transform(texts.begin(), texts.end(), moments.begin(),
                 [&](const std::string& text) { return *parse_date(text, pattern); });
  const auto all = [&](const auto& holds) {
    return std::all_of(moments.begin(), moments.end(), holds);
  };
  const auto by = [&](Unit unit, const auto& position) {
    Values positions(moments.size());
    std::transform(moments.begin(), moments.end(), positions.begin(), position);
    return spacing_of(
        {unit, static_cast<double>(std::max(moments.front(), moments.back())), 1, pattern},
        std::move(positions));
  };
  const CivilTime first = civil_of(moments[0]);
  const bool daily = all([&](Moment moment) { return civil_of(moment).second == first.second; });
  if (daily &&
      (all(ends_month) || all([&](Moment moment) { return civil_of(moment).day == first.day; }))) {
    return by(all(ends_month) ? Unit::month_ends : Unit::months,
              [](Moment moment) { return 12 * civil_of(moment).year + civil_of(moment).month; });
  }
  Spacing plain = by(Unit::seconds, [](Moment moment) { return moment; });
  if (!daily || std::abs(plain.timeline.step) != kDay ||
      !all([](Moment moment) { return weekday_of(moment) < 5; }))
    return plain;
  return by(Unit::weekdays, [&](Moment moment) {
    return ((moment - first.second) / kDay + 3 - weekday_of(moment)) / 7 * 5 + weekday_of(moment);
  });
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

// Where day and month could be either way round, the more even reading wins.
Spacing read_times(const Table& table, Index col) {
  const std::vector<std::string> texts = texts_of(table, col);
  std::optional<Spacing> best;
  for (const std::string& pattern : date_patterns(texts)) {
    Spacing spacing = date_spacing(texts, pattern);
    if (!best || spacing.uneven.size() < best->uneven.size()) best = std::move(spacing);
  }
  if (best) return std::move(*best);
  const std::vector<std::string> patterns = date_patterns({texts[0]});
  Values numbers;
  for (const std::string& text : texts) {
    const std::optional<double> number = parse_number(trim(text));
    const auto reads = [&](const std::string& pattern) {
      return parse_date(text, pattern).has_value();
    };
    if (number && std::isfinite(*number)) {
      numbers.push_back(*number);
    } else if (std::none_of(patterns.begin(), patterns.end(), reads)) {
      fail<DataError>(
          "{}: {} is neither a number nor a date like the others; correct it, or leave the column "
          "out",
          table.place(&text - texts.data(), col), quote(text));
    }
  }
  if (numbers.size() < texts.size())
    fail<DataError>("{}: the dates are not all spelt one way", table.place(-1, col));
  return spacing_of({.last = std::max(numbers.front(), numbers.back())}, numbers);
}

bool counts_time(const Column& column) {
  constexpr std::array<std::string_view, 12> kNames = {"t",    "time",  "timestamp", "date",
                                                       "year", "month", "week",      "day",
                                                       "hour", "step",  "period",    "index"};
  const bool named =
      std::find(kNames.begin(), kNames.end(), lower_case(column.name())) != kNames.end();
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
  if (unit == Unit::month_ends) time.day = 31;
  return format_date(moment_of(time), pattern);
}

std::vector<double> Timeline::cycles() const {
  Values lengths;
  if (unit == Unit::seconds) lengths = {kDay, 7 * kDay, kYear * kDay};
  if (unit == Unit::weekdays) lengths = {5};
  if (unit == Unit::months || unit == Unit::month_ends) lengths = {12};
  for (double& length : lengths) length /= step;
  std::erase_if(lengths, [](double length) { return length < 2; });
  return lengths;
}

Index likely_times(const Table& table) {
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical() && !date_patterns(table[col].levels()).empty()) return col;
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
