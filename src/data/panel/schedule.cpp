#include "data/panel/schedule.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "data/panel/arrangement.h"
#include "data/split.h"
#include "data/time_columns.h"
#include "data/time_patterns.h"
#include "data/values.h"
#include "data/zone.h"

namespace randlearn {
namespace {

using Unit = Timeline::Unit;
using Shifts = std::vector<std::optional<double>>;

constexpr Index kOffGrid = INT64_MIN;
// Gaps take memory too. A table may have this many steps, and so many more for each row.
constexpr Index kFreeSteps = 100'000'000;
constexpr Index kStepsPerRow = 20;

// A long table has each time many times over, and it is read only once. Where a series has the same
// time again, as when the clocks go back, that is one more.
struct DistinctTimes {
  DistinctTimes(const Table& times, const SeriesRows& series) : table(times) {
    RowCodes coded(series.has_ids() ? times : Table());
    if (series.has_ids()) tell_twins_apart(coded, series);
    for (Index row = 0; row < times.rows() && !series.has_ids(); ++row) {
      coded.codes.push_back(static_cast<std::int32_t>(row));
      coded.firsts.push_back(row);
    }
    codes = std::move(coded.codes);
    std::vector<Index>& rows = coded.firsts;
    if (rows.size() == 1) rows.push_back(rows[0]);  // as it takes two to show a column's role
    table = take_rows(times, rows);
    if (times.lines().empty()) table = Table(table.columns(), times.source(), rows);
  }

  static void tell_twins_apart(RowCodes& coded, const SeriesRows& series) {
    std::vector<Index> seen_in(coded.firsts.size(), -1);
    std::map<std::int32_t, std::int32_t> twins;
    for (Index one = 0; one < series.count(); ++one) {
      for (const std::int32_t row : series.rows(one)) {
        std::int32_t& code = coded.codes[row];
        if (std::exchange(seen_in[code], one) != one) continue;
        const auto [twin, fresh] = twins.try_emplace(code, coded.firsts.size());
        if (fresh) coded.firsts.push_back(row);
        code = twin->second;
      }
    }
  }

  Table table;
  std::vector<std::int32_t> codes;  // for each row, its place in that table
};

[[noreturn]] void refuse_repeat(const Table& times, Index col, Index earlier, Index later,
                                const SeriesId& id, const std::string& time) {
  const std::string& source = times.source();
  const std::string row_text = times.place(earlier).substr(source.empty() ? 0 : source.size() + 2);
  fail<DataError>(
      "{}: the time is repeated from {}, so {} has two rows for {}; sum them or keep one{}",
      times.place(later, col), row_text, id_text(id), time,
      id.empty() ? way_out(times, ", or name the column that tells series apart with --id",
                           ", or use a PanelForecaster for many series")
                 : ", or add the column that tells them apart to the id");
}

[[noreturn]] void refuse_uneven(const Table& times, Index col, const Arrangement& found,
                                bool many) {
  if (found.times.size() < 2)
    fail<DataError>("{}: all rows have one time, so the step is unknown; give at least two",
                    times.place(-1, col));
  fail<DataError>(
      "{}: the times follow no even pattern, as here; resample the rows, or to take each as one "
      "step, {}",
      times.place(found.oddest(), col),
      many ? "number them within each series"
           : "put the oldest first and drop or `ignore` the column");
}

// The steps of the distinct times, each worked out once for each shift.
class Placer {
 public:
  Placer(const Schedule& schedule, const DistinctTimes& distinct, std::vector<double> times)
      : schedule_(schedule), distinct_(distinct), times_(std::move(times)) {}

  [[nodiscard]] double time(Index row) const { return times_[distinct_.codes[row]]; }

  Index step(Index row, double shift) {
    const auto [entry, fresh] = steps_.try_emplace(shift);
    auto& [timeline, steps] = entry->second;
    if (fresh) timeline = schedule_.timeline_of(shift);
    // The series of most panels share one shift, and only that has room for all times.
    if (fresh && steps_.size() <= kKeptShifts) steps.assign(times_.size(), kUnknown);
    Index unkept = kUnknown;
    Index& step = steps.empty() ? unkept : steps[distinct_.codes[row]];
    if (step == kUnknown) step = timeline.step_at(time(row), schedule_.wavers).value_or(kOffGrid);
    return step;
  }

  // The one that puts all the rows on the grid, or else most of them.
  double best_shift(std::span<const std::int32_t> rows) {
    if (!schedule_.staggered) return 0;
    const auto times = vector_of(std::ssize(rows), [&](Index i) { return time(rows[i]); });
    const std::vector<double> shifts = schedule_.timeline.shifts_to(value_at_share(times, 0.5));
    return *std::ranges::min_element(shifts, {}, [&](double shift) { return misses(rows, shift); });
  }

  Index misses(std::span<const std::int32_t> rows, double shift) {
    return std::ranges::count_if(rows, [&](Index row) { return step(row, shift) == kOffGrid; });
  }

  // The share of the rows that are on the grid.
  double hits(const SeriesRows& series, const Shifts& shifts) {
    Index count = 0;
    for (Index one = 0; one < series.count(); ++one)
      count += misses(series.rows(one), shift_for(series, shifts, one));
    return 1 - static_cast<double>(count) / static_cast<double>(distinct_.codes.size());
  }

  std::vector<Placement> place(const Table& times, Index col, const SeriesRows& series,
                               const Shifts& shifts) {
    Index room = kFreeSteps + kStepsPerRow * times.rows();
    return vector_of(series.count(), [&](Index one) {
      const double shift = shift_for(series, shifts, one);
      const Timeline timeline = schedule_.timeline_of(shift);
      const std::span<const std::int32_t> rows = series.rows(one);
      const auto steps = vector_of(std::ssize(rows), [&](Index i) { return step(rows[i], shift); });
      const auto [least, most] = std::ranges::minmax_element(steps);
      if (*least == kOffGrid)
        refuse_stray(times, col, rows[least - steps.begin()], series.id(one), timeline);
      room -= *most - *least + 1;
      if (room < 0)
        fail<DataError>("{}: {} runs from {} to {}, nearly all of it gaps; correct its times",
                        times.place(rows[most - steps.begin()], col), id_text(series.id(one)),
                        timeline.text(*least), timeline.text(*most));
      Placement placed{*least, shift, std::vector(*most - *least + 1, Placement::kNoRow)};
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::int32_t earlier = std::exchange(placed.rows[steps[i] - *least], rows[i]);
        if (earlier != Placement::kNoRow)
          refuse_repeat(times, col, earlier, rows[i], series.id(one), timeline.text(steps[i]));
      }
      return placed;
    });
  }

 private:
  static constexpr Index kUnknown = INT64_MAX;
  static constexpr std::size_t kKeptShifts = 32;

  double shift_for(const SeriesRows& series, const Shifts& shifts, Index one) {
    const std::optional<double> known = shifts.empty() ? std::nullopt : shifts[one];
    return known ? *known : best_shift(series.rows(one));
  }

  [[noreturn]] void refuse_stray(const Table& times, Index col, Index row, const SeriesId& id,
                                 const Timeline& timeline) const {
    const Column texts = distinct_.table[col].to_categories();
    const Index near = timeline.step_before(time(row));
    fail<DataError>(
        "{}: {} has the time {}, which is off the pattern, between {} and {}; move it to one of "
        "those, or drop the row",
        times.place(row, col), id_text(id),
        times[col].reading() == Reading::seconds ? timeline.text_in_full(time(row))
                                                 : texts.levels()[texts.code(distinct_.codes[row])],
        timeline.text(near), timeline.text(near + 1));
  }

  const Schedule& schedule_;
  const DistinctTimes& distinct_;
  std::vector<double> times_;
  std::map<double, std::pair<Timeline, std::vector<Index>>> steps_;
};

// A lone series follows a clock that drifts, and does without its few stray rows.
Placement place_alone(const Table& times, Index col, const Arrangement& found,
                      std::vector<std::string>& warnings) {
  if (!found.repeats.empty()) {
    const auto [earlier, later] = found.repeats[0];
    refuse_repeat(times, col, earlier, later, {},
                  found.reading->spelling.text_of(found.reading->times[later]));
  }
  const TimeGrid& grid = found.grid;
  if (!grid.holds()) refuse_uneven(times, col, found, false);
  Placement placed{1 - grid.length, 0, std::vector(grid.length, Placement::kNoRow)};
  for (std::size_t i = 0; i < found.rows.size(); ++i) {
    if (grid.steps[i] != TimeGrid::kStray)
      placed.rows[grid.steps[i]] = static_cast<std::int32_t>(found.rows[i]);
  }
  if (grid.strays > 0) {
    warnings.push_back(fmt::format(
        "{}: the time is outside the pattern of the others, so the row is left out ({} in all)",
        times.place(found.oddest(), col), grid.strays));
  }
  return placed;
}

// Sets the timeline, and returns the share of the rows that are on it.
double adopt(Schedule& schedule, const Arrangement& found, bool staggered,
             const DistinctTimes& distinct, const SeriesRows& series) {
  schedule.timeline = found.grid.timeline;
  schedule.staggered = staggered;
  const auto exact = std::ranges::count_if(
      found.times, [&](double time) { return schedule.timeline.step_at(time, false).has_value(); });
  schedule.wavers = 2 * exact < std::ssize(found.times);
  return Placer(schedule, distinct, found.reading->times).hits(series, {});
}

// What the times may be on the timeline's own clock, the likeliest first.
std::vector<std::vector<double>> times_for(const Timeline& timeline, const Table& table) {
  if (timeline.unit == Unit::numbers) return {part_values(table[0])};
  std::vector<TimeReading> readings = time_readings(table).readings;
  std::ranges::stable_sort(readings, {}, [&](const TimeReading& reading) {
    // An offset without a zone's name says nothing of the clocks on other days.
    const bool by_instants = timeline.universal || timeline.zone.find('/') != std::string::npos;
    return std::pair(reading.spelling.pattern != timeline.pattern,
                     reading.spelling.universal != by_instants);
  });
  std::vector<std::vector<double>> all;
  for (auto& [times, spelling] : readings) {
    if (spelling.unit == Unit::numbers) {  // too few to show that they are dates, such as 202401
      for (double& time : times) {
        const auto moment = parse_time(fmt::format("{}", time), timeline.pattern, kFirstYear);
        time = moment ? static_cast<double>(*moment) : NAN;
      }
    } else if (!timeline.zone.empty() && spelling.universal != timeline.universal) {
      const Zone zone(timeline.zone);
      for (double& time : times) {
        const auto moment = static_cast<Moment>(std::floor(time));
        time += static_cast<double>(timeline.universal ? zone.instant_of(moment) - moment
                                                       : zone.offset_at(moment));
      }
    }
    all.push_back(std::move(times));
  }
  return all;
}

}  // namespace

std::vector<Placement> find_schedule(const Table& times, const SeriesRows& series,
                                     Schedule& schedule, std::vector<std::string>& warnings) {
  if (times.cols() == 0) {
    const auto longest = std::ssize(series.rows(series.longest()));
    schedule.timeline.last = static_cast<double>(longest);
    return vector_of(series.count(), [&](Index one) {
      return Placement{1 - longest, 0, {series.rows(one).begin(), series.rows(one).end()}};
    });
  }
  const DistinctTimes distinct(times, series);
  const TimeReadings found = time_readings(distinct.table);
  const Index col = found.columns[0];
  for (const Index used : found.columns) schedule.columns.push_back(times[used].name());
  const Arrangement all =
      arrange(distinct.table, found, vector_of(distinct.table.rows(), std::identity()));
  if (times[col].reading() == Reading::seconds) {
    schedule.form = Schedule::Form::dates;
  } else if (times[col].is_categorical() || found.columns.size() > 1) {
    schedule.form = Schedule::Form::texts;
  }
  if (!series.has_ids()) {
    schedule.timeline = all.grid.timeline;
    schedule.wavers = true;
    return {place_alone(times, col, all, warnings)};
  }

  // Series that are weekly on different weekdays, or that lie far apart, have a pattern only
  // singly.
  std::vector<Index> own;
  for (const Index row : series.rows(series.longest())) own.push_back(distinct.codes[row]);
  const Arrangement longest =
      all.grid.holds() ? Arrangement(*all.reading, own) : arrange(distinct.table, found, own);
  const bool singly = longest.grid.holds() &&
                      (!all.grid.holds() ||
                       longest.grid.timeline.mean_step() > 1.5 * all.grid.timeline.mean_step()) &&
                      (adopt(schedule, longest, true, distinct, series) > 0.8 || !all.grid.holds());
  if (!singly && !all.grid.holds()) refuse_uneven(distinct.table, col, all, true);
  if (!singly) adopt(schedule, all, false, distinct, series);
  return Placer(schedule, distinct, (singly ? longest : all).reading->times)
      .place(times, col, series, {});
}

std::vector<Placement> place_on(const Schedule& schedule, const Table& times,
                                const SeriesRows& series, const Shifts& shifts) {
  const DistinctTimes distinct(times, series);
  std::optional<Placer> best;
  double most = -1;
  for (std::vector<double>& each : times_for(schedule.timeline, distinct.table)) {
    if (const auto unread = std::ranges::find_if(each, [](double t) { return !std::isfinite(t); });
        unread != each.end())
      fail<DataError>("{}: the time is missing, or unlike those of the fit; write it like {}",
                      distinct.table.place(unread - each.begin(), 0), schedule.timeline.text(0));
    Placer placer(schedule, distinct, std::move(each));
    const double hits = placer.hits(series, shifts);
    if (hits > most) best.emplace(std::move(placer));
    most = std::max(most, hits);
  }
  return best.value().place(times, 0, series, shifts);
}

}  // namespace randlearn
