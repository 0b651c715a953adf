#include "data/panel/panel.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "data/gap_code.h"
#include "data/levels.h"
#include "data/panel/series_columns.h"
#include "data/split.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr double kLargestValue = 1e100;

// A column's values as a variable holds them. New levels join the variable's.
class CellSource {
 public:
  CellSource(Variable& variable, const Table& table, Index col)
      : column_(variable.categorical ? table[col].to_categories() : table[col]) {
    if (variable.categorical) {
      const std::vector<std::int32_t> known = match_levels(column_, variable.levels);
      for (std::size_t level = 0; level < known.size(); ++level) {
        meanings_.push_back(known[level] < 0 ? static_cast<double>(variable.levels.size())
                                             : known[level]);
        if (known[level] < 0) variable.levels.push_back(column_.levels()[level]);
      }
    } else if (column_.is_categorical()) {
      for (const std::string& level : column_.levels()) meanings_.push_back(number_in(level));
    }
    for (Index row = 0; row < table.rows() && !variable.categorical; ++row) {
      const double value = (*this)(row);
      if (std::abs(value) < kLargestValue || column_.is_missing(row)) continue;
      if (std::isnan(value))
        fail<DataError>("{}: {} is not a number; correct it, or leave it empty",
                        table.place(row, col), quote(column_.levels()[column_.code(row)]));
      fail<DataError>("{}: the value is infinite or too large; correct it, or leave it empty",
                      table.place(row, col));
    }
  }

  double operator()(Index row) const {
    if (!column_.is_categorical()) return column_.number(row);
    return column_.code(row) < 0 ? NAN : meanings_[column_.code(row)];
  }

 private:
  static double number_in(const std::string& text) {
    if (is_truth_value(text)) return lower_case(text) == "true" ? 1 : 0;
    return parse_number(text).value_or(NAN);
  }

  Column column_;
  std::vector<double> meanings_;
};

Series blank_series(SeriesId id, Index first, double shift, Index variables, Index steps) {
  Series series{std::move(id), first, shift, Matrix(variables, steps),
                std::vector<double>(variables)};
  std::fill_n(series.cells.data(), variables * steps, NAN);
  return series;
}

// A variable without a source stays empty.
std::vector<Series> series_in(const SeriesRows& rows, const std::vector<Placement>& placements,
                              const std::vector<std::optional<CellSource>>& sources) {
  return vector_of(rows.count(), [&](Index one) {
    const Placement& placed = placements[one];
    Series series = blank_series(rows.id(one), placed.first, placed.shift, std::ssize(sources),
                                 std::ssize(placed.rows));
    for (Index k = 0; k < std::ssize(sources); ++k) {
      const std::optional<CellSource>& source = sources[k];
      for (Index i = 0; source && i < series.length(); ++i) {
        if (placed.rows[i] != Placement::kNoRow) series.cells(k, i) = (*source)(placed.rows[i]);
      }
    }
    return series;
  });
}

// Where no row stands for no sale, every series runs up to the last time of any.
void fill_with_zeros(Panel& panel) {
  constexpr Index kMostSteps = 1'000'000'000;
  const Index end = std::ranges::max_element(panel.series, {}, &Series::end)->end();
  Index steps = 0;
  for (const Series& series : panel.series) steps += end - series.first;
  if (steps > kMostSteps)
    fail<DataError>("with `gaps` as zero, the series have {} steps up to {}; the limit is {}",
                    steps, panel.schedule.timeline.text(end - 1), kMostSteps);
  for (Series& series : panel.series) {
    if (series.end() < end) series = series.over(series.first, end);
    for (const Index k : panel.channels())
      std::ranges::replace_if(
          series.cells.row(k), [](double value) { return std::isnan(value); }, 0);
  }
}

// One mistyped year would otherwise add years of zeros to every series.
void warn_of_silence(const Panel& panel, std::vector<std::string>& warnings) {
  const Series& latest = *std::ranges::max_element(panel.series, {}, &Series::end);
  const Index start = std::ranges::min_element(panel.series, {}, &Series::first)->first;
  Index before = start;  // the last step but one that has a value
  for (const Series& series : panel.series) {
    const Index rows = std::min(series.end(), latest.end() - 1) - series.first;
    const Index row = length_before_gap(series.cells.row(0).first(rows));
    if (row > 0) before = std::max(before, series.first + row - 1);
  }
  if (latest.end() - before < 10 + (latest.end() - start) / 4) return;
  const Timeline& timeline = panel.schedule.timeline;
  warnings.push_back(
      fmt::format("there is no value between {} and the last time, {} in {}, so every series ends "
                  "in zeros; check that time",
                  timeline.text(before), timeline.text(latest.end() - 1), id_text(latest.id)));
}

void warn_of_gaps(const Panel& panel, const Table& channels, std::vector<std::string>& warnings) {
  Index cells = 0;
  Index gaps = 0;
  std::string first;
  for (const Index k : panel.channels()) {
    Index values = 0;
    for (const Series& series : panel.series) {
      const auto row = series.cells.row(k);
      const auto is_gap = [](double value) { return std::isnan(value); };
      const auto start = std::find_if_not(row.begin(), row.end(), is_gap);
      const Index count = std::count_if(start, row.end(), is_gap);
      if (count > 0 && first.empty()) {
        first = panel.schedule.timeline_of(series.shift)
                    .text(series.first + (std::find_if(start, row.end(), is_gap) - row.begin()));
        if (panel.has_ids()) first += " in " + id_text(series.id);
      }
      values += row.end() - start - count;
      cells += row.end() - start;
      gaps += count;
    }
    if (values == 0)
      fail<DataError>("{}: the column has no value; drop or `ignore` it", channels.place(-1, k));
  }
  if (gaps == 0) return;
  warnings.push_back(fmt::format(
      "{}: {} of {} values are missing, the first at {}, and are taken as unknown; if they mean 0, "
      "set `gaps` to zero",
      channels.place(), gaps, cells, first));
}

bool is_number(const std::string& text) { return parse_number(text).has_value(); }

// Text that hardly recurs, or a date, tells nothing about another row.
bool is_remark(const Column& column, Index series) {
  if (!column.is_categorical()) return column.reading() == Reading::seconds;
  const std::vector<Index> counts = counts_in(column, {column.rows()});
  const auto levels = std::ranges::count_if(counts, [](Index count) { return count > 0; });
  return levels > series && 2 * std::ranges::count(counts, 1) > levels;
}

Series merged(const Panel& panel, const Series& old, const NewRows& rows, Index one,
              const Table& table) {
  const Series& fresh = rows.series[one];
  Series series = old.over(old.first, std::max(old.end(), fresh.end()));
  for (Index step = fresh.first; step < fresh.end(); ++step) {
    for (Index k = 0; k < fresh.cells.rows(); ++k) {
      const double value = fresh.cells(k, step - fresh.first);
      if (std::isnan(value)) continue;
      const Variable& variable = panel.variables[k];
      const double before = step < old.first ? HUGE_VAL : series.cells(k, step - old.first);
      const bool vacant = std::isnan(before) || (panel.zero_gaps && before == 0);
      if (step < old.first || (variable.is_channel && !vacant)) {
        fail<DataError>(
            "{}: {} is already past the time {}; give only the rows after {}, or fit again to "
            "correct earlier ones",
            table.place(rows.placements[one].rows[step - fresh.first]), id_text(old.id),
            panel.schedule.timeline_of(old.shift).text(step),
            panel.schedule.timeline_of(old.shift).text(old.end() - 1));
      }
      series.cells(k, step - old.first) = value;
    }
  }
  return series;
}

}  // namespace

Series Series::over(Index from, Index to) const {
  Series result = blank_series(id, from, shift, cells.rows(), to - from);
  const Index start = std::max(from, first);
  for (Index k = 0; k < cells.rows(); ++k) {
    const auto row = cells.row(k);
    result.least[k] = least[k];
    for (const double value : row.first(start - first))
      result.least[k] = value < result.least[k] ? value : result.least[k];
    std::copy_n(row.begin() + (start - first), std::min(to, end()) - start,
                result.cells.row(k).begin() + (start - from));
  }
  return result;
}

double last_value(std::span<const double> values) {
  const Index length = length_before_gap(values);
  return length > 0 ? values[length - 1] : NAN;
}

std::optional<Index> find_series(std::span<const Series> series, const SeriesId& id) {
  const auto found = std::ranges::lower_bound(series, id, id_before, &Series::id);
  if (found == series.end() || found->id != id) return std::nullopt;
  return found - series.begin();
}

std::vector<Index> Panel::channels() const {
  std::vector<Index> found;
  for (Index k = 0; k < std::ssize(variables); ++k) {
    if (variables[k].is_channel) found.push_back(k);
  }
  return found;
}

std::vector<Index> Panel::lengths() const {
  return vector_of(std::ssize(series), [&](Index i) { return series[i].length(); });
}

void Panel::forget(Index kept) {
  for (Series& one : series) {
    // A series that ends in a long gap goes on from its last values.
    Index forgotten = one.length();
    for (const Index k : channels())
      forgotten = std::min(forgotten, length_before_gap(one.cells.row(k)) - kept);
    if (forgotten > 0) one = one.over(one.first + forgotten, one.end());
  }
}

Panel panel_of(const TimeSeries& whole, bool zero_gaps, std::vector<std::string>& warnings) {
  const TimeSeries given = without_empty_rows(whole);
  const Table& channels = given.channels;
  if (channels.cols() == 0)
    fail<DataError>("{}: there is no column of numbers to forecast", channels.place());
  if (channels.rows() < 2)
    fail<DataError>("{}: a forecast needs more than {} rows", channels.place(), channels.rows());
  const SeriesRows rows(given.ids, channels.rows());
  Panel panel{.id_columns = given.ids.names(), .zero_gaps = zero_gaps};
  for (const Column& column : given.ids.columns())
    panel.id_types.push_back(column.is_categorical() ? column.label_type() : LabelType::number);
  std::vector<std::optional<CellSource>> sources;
  for (Index col = 0; col < channels.cols(); ++col) {
    if (channels[col].reading() == Reading::seconds)
      fail<DataError>("{}: these are dates, and only numbers are forecast",
                      channels.place(-1, col));
    panel.variables.push_back({channels[col].name(), true});
    sources.emplace_back(std::in_place, panel.variables.back(), channels, col);
    if (!channels[col].is_categorical()) refuse_gap_code(channels, col, {channels.rows()});
  }
  for (Index col = 0; col < given.inputs.cols(); ++col) {
    const Column& column = given.inputs[col];
    const bool known = given.known_ahead && contains(*given.known_ahead, column.name());
    if (!known && is_remark(column, rows.count())) {
      if (column.is_categorical() && std::ranges::all_of(column.levels(), is_number))
        fail<DataError>("{}: these numbers are held as text; convert them, or drop the column",
                        given.inputs.place(-1, col));
      warnings.push_back(
          fmt::format("{}: left out, as it holds remarks or dates", given.inputs.place(-1, col)));
      continue;
    }
    panel.variables.push_back({column.name(), false, column.is_categorical()});
    sources.emplace_back(std::in_place, panel.variables.back(), given.inputs, col);
  }
  panel.series =
      series_in(rows, find_schedule(given.times, rows, panel.schedule, warnings), sources);
  if (zero_gaps) {
    warn_of_silence(panel, warnings);
    fill_with_zeros(panel);
    double steps = 0;
    for (const Series& series : panel.series) steps += static_cast<double>(series.length());
    panel.invented = 1 - static_cast<double>(channels.rows()) / steps;
  }
  warn_of_gaps(panel, channels, warnings);
  return panel;
}

NewRows::NewRows(const Panel& panel, const Table& table) : variables(panel.variables) {
  const TimeSeries parts = without_empty_rows(split_like(panel, table));
  const Table& values = parts.channels;
  const Index count = std::max(values.rows(), parts.times.rows());
  std::vector<std::optional<CellSource>> sources;
  for (Index k = 0; k < std::ssize(variables); ++k) {
    const std::string& name = variables[k].name;
    const std::optional<Index> col =
        name.empty() && k < values.cols() ? std::optional(k) : values.find(name);
    given.push_back(col ? 1 : 0);
    sources.push_back(col ? std::optional(CellSource(variables[k], values, *col)) : std::nullopt);
  }
  if (count == 0) return;
  const SeriesRows rows(parts.ids, count);
  const auto known = vector_of(rows.count(), [&](Index one) {
    const std::optional<Index> place = panel.find(rows.id(one));
    return place ? &panel.series[*place] : nullptr;
  });
  if (panel.schedule.columns.empty()) {
    placements = vector_of(rows.count(), [&](Index one) {
      const Index first = known[one] != nullptr ? known[one]->end() : 1;
      return Placement{first, 0, {rows.rows(one).begin(), rows.rows(one).end()}};
    });
  } else {
    placements =
        place_on(panel.schedule, parts.times, rows, vector_of(rows.count(), [&](Index one) {
                   return known[one] != nullptr ? std::optional(known[one]->shift) : std::nullopt;
                 }));
  }
  series = series_in(rows, placements, sources);
}

bool NewRows::has(Index one, Index step) const {
  return step >= series[one].first && step < series[one].end() &&
         placements[one].rows[step - series[one].first] != Placement::kNoRow;
}

Panel with_rows(const Panel& panel, const Table& table, const std::vector<Index>& needed) {
  constexpr Index kLongestPause = 1'000'000;
  NewRows rows(panel, table);
  for (Index k = 0; k < std::ssize(panel.variables); ++k) {
    if (rows.given[k] == 0 && (panel.variables[k].is_channel || contains(needed, k)))
      fail<DataError>("{}: the new rows lack the column {}; add it", table.place(),
                      quote(panel.variables[k].name));
  }
  Panel result{panel.id_columns, panel.id_types,  panel.schedule,
               rows.variables,   panel.zero_gaps, {},
               panel.invented};
  auto old = panel.series.begin();
  for (Index one = 0; one < std::ssize(rows.series); ++one) {
    const Series& fresh = rows.series[one];
    while (old != panel.series.end() && old->id != fresh.id && id_before(old->id, fresh.id))
      result.series.push_back(*old++);
    const bool known = old != panel.series.end() && old->id == fresh.id;
    if (known && fresh.first - old->end() > kLongestPause)
      fail<DataError>("{}: {} would pause for {} steps; correct the time",
                      table.place(rows.placements[one].rows[0]), id_text(fresh.id),
                      fresh.first - old->end());
    result.series.push_back(known ? merged(panel, *old++, rows, one, table) : fresh);
  }
  result.series.insert(result.series.end(), old, panel.series.end());
  if (result.zero_gaps) fill_with_zeros(result);
  return result;
}

}  // namespace randlearn
