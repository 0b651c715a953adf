#include "data/panel/arrangement.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "data/values.h"

namespace randlearn {
namespace {

auto rank_of(const Arrangement& one) {
  return std::tuple(one.repeats.size(), !one.grid.holds(), one.grid.bits);
}

// Points are for the day first wherever they are usual.
bool are_rivals(const Arrangement& days, const Arrangement& months) {
  const Timeline& one = days.grid.timeline;
  const Timeline& other = months.grid.timeline;
  const auto starts = [](const Timeline& timeline, std::string_view fields) {
    return timeline.pattern.find_first_of(fields) == 1 && timeline.pattern[2] != '.';
  };
  return rank_of(days) == rank_of(months) && starts(one, "de") && starts(other, "mn") &&
         one.text(1) != other.text(1);
}

}  // namespace

Arrangement::Arrangement(const TimeReading& reading, std::span<const Index> some)
    : reading(&reading), grid{reading.spelling} {
  const auto given = vector_of(std::ssize(some), [&](Index i) { return reading.times[some[i]]; });
  for (const Index i : rising_order(given)) {
    if (!times.empty() && times.back() == given[i]) {
      repeats.emplace_back(rows.back(), some[i]);
      continue;
    }
    rows.push_back(some[i]);
    times.push_back(given[i]);
  }
  if (times.size() < 2) return;
  grid = grid_of(times, reading.spelling);
  // Until the clocks change, both fit. Then hours keep to true time, and days to the clocks.
  if (grid.timeline.universal) grid.bits += grid.timeline.step < kDay ? -0.5 : 0.5;
}

Index Arrangement::oddest() const {
  const auto stray = std::find(grid.steps.begin(), grid.steps.end(), TimeGrid::kStray);
  if (stray != grid.steps.end()) return rows[stray - grid.steps.begin()];
  std::vector<double> pauses(times.size());
  std::adjacent_difference(times.begin(), times.end(), pauses.begin());
  pauses[0] = 0;
  return rows[std::ranges::max_element(pauses) - pauses.begin()];
}

Arrangement arrange(const Table& times, const TimeReadings& found, std::span<const Index> rows) {
  const auto all = vector_of(std::ssize(found.readings),
                             [&](Index i) { return Arrangement(found.readings[i], rows); });
  const Arrangement& best = *std::ranges::min_element(all, {}, rank_of);
  for (const Arrangement& other : all) {
    if (best.grid.holds() && are_rivals(best, other))
      fail<DataError>(
          "{}: the dates may have the day or the month first; {}",
          times.place(-1, found.columns[0]),
          way_out(times, "set `date_order` to dmy or mdy", "convert the column to dates"));
  }
  return best;
}

}  // namespace randlearn
