#include "data/time_grid.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "data/values.h"

namespace randlearn {
namespace {

using Unit = Timeline::Unit;
using Values = std::vector<double>;

constexpr double kWeek = 7 * kDay;
constexpr double kMonth = Timeline::kMonth;
// What a rule costs beyond even steps. It must save more, or a chance gap would become a habit.
constexpr double kHabitBits = 4;
constexpr double kBreakBits = 5;  // for each pause within a round

double remainder_of(double value, double round) {
  return value - round * std::floor(value / round);
}

Values differences(std::span<const double> values) {
  Values steps(values.size());
  std::adjacent_difference(values.begin(), values.end(), steps.begin());
  steps.erase(steps.begin());
  return steps;
}

// From each slot to the next.
Values spacings(Values slots, double round) {
  slots.push_back(slots[0] + round);
  return differences(slots);
}

// The different values of `key`, which never falls.
template <class Key>
Values keys_of(std::span<const double> times, const Key& key) {
  Values keys(times.size());
  std::transform(times.begin(), times.end(), keys.begin(), key);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

// The places in a round that are usual, or have been in three of the last four rounds.
Values usual_slots(std::span<const double> times, double round) {
  std::map<double, std::pair<Index, Index>> counts;  // in all rounds, and in those four
  Index most = 0;
  for (const double time : times) {
    auto& [all, recent] = counts[remainder_of(time, round)];
    most = std::max(most, ++all);
    recent += time > times.back() - 4 * round ? 1 : 0;
  }
  Values slots;
  for (const auto& [slot, count] : counts) {
    if (3 * count.first >= most || count.second >= 3) slots.push_back(slot);
  }
  return slots;
}

// Each of `inner` after each of `outer`, which are in units of `length`.
Values product(const Values& outer, double length, const Values& inner) {
  Values slots;
  for (const double start : outer) {
    for (const double offset : inner) slots.push_back(start * length + offset);
  }
  return slots;
}

CivilTime civil(double time) { return civil_of(static_cast<Moment>(std::floor(time))); }

double month_of(double time) { return std::floor(month_day_of(civil(time)) / kMonth); }

// The `count` days of the month, from 0, that give the most of these times under `rule`.
Values usual_days(std::span<const double> times, Timeline rule, Index count) {
  std::vector<std::array<bool, Timeline::kMonth>> gives(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    rule.last = month_of(times[i]) * kMonth;
    for (int day = 0; day < Timeline::kMonth; ++day)
      gives[i][day] = std::abs(rule.at(day) - times[i]) < kDay / 2.0;
  }
  Values days;
  while (std::ssize(days) < count && !gives.empty()) {
    std::array<Index, Timeline::kMonth> hits{};
    for (const auto& row : gives)
      std::transform(row.begin(), row.end(), hits.begin(), hits.begin(), std::plus());
    const auto best = std::max_element(hits.begin(), hits.end()) - hits.begin();
    if (hits[best] == 0) break;
    days.push_back(static_cast<double>(best));
    std::erase_if(gives, [&](const auto& row) { return row[best]; });
  }
  std::sort(days.begin(), days.end());
  return days;
}

// Gives each time the nearest step of a timeline.
class Placing {
 public:
  Placing(std::span<const double> times, const Timeline& rule)
      : times_(times), rule_(rule), count_(std::ssize(rule.slots)), mean_(rule.mean_step()) {
    const Values spaces = spacings(rule.slots, rule.step);
    least_ = mean_ * static_cast<double>(count_) * *std::ranges::min_element(spaces) / rule.step;
  }

  TimeGrid grid() {
    // Nothing so fine could hold, and its steps might be too many to count.
    if (!((times_.back() - times_.front()) / mean_ < 4 * static_cast<double>(times_.size())))
      return {rule_};
    for (Index i = 0; i < std::ssize(times_); ++i) place(i);
    if (placed_.empty()) return {rule_};
    TimeGrid grid{.timeline = rule_.moved(placed_.back().step),
                  .steps = std::vector<Index>(times_.size(), TimeGrid::kStray),
                  .length = placed_.back().step - placed_.front().step + 1,
                  .strays = std::ssize(times_) - std::ssize(placed_)};
    for (const Placed& one : placed_) grid.steps[one.index] = one.step - placed_.front().step;
    grid.bits = bits_of(grid);
    if (is_even()) settle(grid.timeline);
    return grid;
  }

 private:
  struct Placed {
    Index index;
    Index step;
    double miss;
  };

  [[nodiscard]] bool is_even() const { return count_ == 1 && rule_.unit != Unit::months; }

  // Seconds since 1970 are exact to about a microsecond.
  [[nodiscard]] bool is_exact(double miss) const {
    return std::abs(miss) < 1e-6 * (rule_.unit == Unit::numbers ? least_ : 1);
  }

  // Even steps follow a clock that drifts. Of two times for one step, the nearer has it.
  void place(Index i) {
    const Index step = rule_.nearest_step(times_[i] - drift_);
    const double miss = times_[i] - rule_.at(step);
    if (std::abs(miss - drift_) > Timeline::kTolerance * least_) return;
    if (!placed_.empty() && placed_.back().step >= step) {
      if (placed_.back().step == step && std::abs(miss) < std::abs(placed_.back().miss))
        placed_.back() = {i, step, miss};
      return;
    }
    placed_.push_back({i, step, miss});
    if (is_even()) drift_ = (drift_ + miss) / 2;
  }

  // To say which steps have a time, where the strays are, and by how much the others miss.
  [[nodiscard]] double bits_of(const TimeGrid& grid) const {
    const auto length = static_cast<double>(grid.length);
    double bits = static_cast<double>(grid.strays) * (std::log2(length) + 6);
    for (const Index count : {grid.gaps(), grid.length - grid.gaps()}) {
      if (count > 0)
        bits += static_cast<double>(count) * std::log2(length / static_cast<double>(count));
    }
    for (const Placed& one : placed_)
      bits += is_exact(one.miss) ? 0 : 2 + 8 * std::min(1.0, std::abs(one.miss) / least_);
    return bits;
  }

  // Goes on from where the last few times lie, or from a round time if they only waver about it.
  void settle(Timeline& timeline) const {
    Values misses;
    for (const Placed& one : std::span(placed_).last(std::min<std::size_t>(5, placed_.size())))
      misses.push_back(one.miss);
    const double usual = value_at_share(misses, 0.5);
    if (!is_exact(usual)) timeline.last += usual;
    const auto agrees = [&](double miss) { return is_exact(miss - usual); };
    const double round = timeline.step * std::round(timeline.last / timeline.step);
    if (std::count_if(misses.begin(), misses.end(), agrees) < 4 &&
        std::abs(round - timeline.last) < 0.1 * timeline.step)
      timeline.last = round;
  }

  std::span<const double> times_;
  const Timeline& rule_;
  Index count_;
  double mean_;  // with the next, the time from one step to the next
  double least_;
  double drift_ = 0;
  std::vector<Placed> placed_;
};

class Search {
 public:
  Search(std::span<const double> times, const Timeline& spelling)
      : times_(times), spelling_(spelling), steps_(differences(times)), best_{spelling} {}

  TimeGrid best() && {
    const double usual = value_at_share(steps_, 0.5);
    try_even(usual);
    if (const double small = value_at_share(steps_, 0.1); small < 0.7 * usual) try_even(small);
    const auto is_whole = [](double time) { return time == std::floor(time); };
    if (best_.bits == 0 || spelling_.universal || !std::ranges::all_of(times_, is_whole))
      return std::move(best_);
    if (spelling_.unit == Unit::numbers) {
      for (const double round : {7, 24}) try_slots(round);  // they may count days or hours
    } else {
      try_opening_hours();
      try_slots(kWeek);
      if (usual >= kDay) try_months();
    }
    return std::move(best_);
  }

 private:
  void offer(Timeline rule, double start, double round, Values slots, double bits) {
    rule.last = start;
    rule.step = round;
    rule.slots = std::move(slots);
    TimeGrid grid = Placing(times_, rule).grid();
    grid.bits += bits;
    if (std::pair(!grid.holds(), grid.bits) < std::pair(!best_.holds(), best_.bits))
      best_ = std::move(grid);
  }

  [[nodiscard]] double start_of(double round) const {
    return times_.front() - remainder_of(times_.front(), round);
  }

  // Where times are rounded or waver, the mean step is truer than any one, and a round step that
  // keeps up with it is truer still.
  void try_even(double step) {
    const double start = times_[std::find(steps_.begin(), steps_.end(), step) - steps_.begin()];
    const double finest = std::pow(10, -spelling_.digits);
    double count = 0;
    std::size_t equal = 0;
    for (const double each : steps_) {
      count += std::round(each / step);
      equal += std::abs(each - step) < 1e-4 * step ? 1 : 0;
    }
    double mean = (times_.back() - times_.front()) / count;
    for (const double unit : {spelling_.unit == Unit::seconds ? 60 : finest, finest}) {
      const double round = unit * std::round(mean / unit);
      if (std::abs(round - mean) * count < 0.1 * mean) mean = round;
    }
    offer(spelling_, start, mean, {0}, 0);
    if (best_.bits == 0 || 3 * equal < steps_.size()) return;
    if (spelling_.unit == Unit::seconds) step = finest * std::max(1.0, std::round(step / finest));
    offer(spelling_, start, step, {0}, 0);
  }

  // A habit must show twice.
  void try_slots(double round) {
    const Values slots = usual_slots(times_, round);
    if (times_.size() < 2 * slots.size()) return;
    const Values spaces = spacings(slots, round);
    const double least = *std::min_element(spaces.begin(), spaces.end());
    const auto breaks = std::ssize(spaces) - std::count(spaces.begin(), spaces.end(), least);
    offer(spelling_, start_of(round), round, slots,
          kHabitBits + kBreakBits * static_cast<double>(breaks));
  }

  // The same hours on each open day. Until the week has shown twice, only a weekend can be closed.
  void try_opening_hours() {
    const Values hours = usual_slots(times_, kDay);
    if (times_.size() < 2 * hours.size()) return;
    const Values days = keys_of(times_, [](double time) { return std::floor(time / kDay); });
    const Values usual = usual_slots(days, 7);
    Values open;
    for (int day = 0; day < 7; ++day) {
      const bool passed = days.front() + remainder_of(day - days.front(), 7) < days.back();
      const bool shown = days.size() >= 2 * usual.size() || (passed && weekday_of(day * kDay) >= 5);
      if (!shown || std::binary_search(usual.begin(), usual.end(), day)) open.push_back(day);
    }
    offer(spelling_, start_of(kWeek), kWeek, product(open, kDay, hours), kHabitBits);
  }

  // Some days of the month, or the working day or the one weekday that is next to each.
  void try_months() {
    constexpr std::size_t kSample = 400;
    constexpr Index kMostDays = 28;  // which every month has
    constexpr Index kMostMovedDays = 3;
    const Values months = keys_of(times_, month_of);
    if (months.size() < 2) return;
    Values rows(months.size());
    for (const double time : times_)
      ++rows[std::lower_bound(months.begin(), months.end(), month_of(time)) - months.begin()];
    const auto count = static_cast<Index>(value_at_share(rows, 0.5));
    if (count > kMostDays || std::ssize(times_) < 3 * count) return;
    const std::span<const double> sample = times_.last(std::min(kSample, times_.size()));
    const CivilTime typical = civil(sample[sample.size() / 2]);
    Timeline rule = spelling_;
    rule.unit = Unit::months;
    rule.second = typical.second;
    try_days(rule, months, usual_days(sample, rule, count), count > 1 ? kHabitBits : 0);
    if (count > kMostMovedDays) return;
    for (const int weekdays : {Timeline::kWorkingDays, 1 << weekday_of(moment_of(typical))}) {
      for (const bool backwards : {false, true}) {
        rule.weekdays = weekdays;
        rule.backwards = backwards;
        try_days(rule, months, usual_days(sample, rule, count), kHabitBits);
      }
    }
  }

  // Every so many months, or in some months of each year.
  void try_days(const Timeline& rule, const Values& months, const Values& days, double bits) {
    if (days.empty()) return;
    const Values steps = differences(months);
    const double step = value_at_share(steps, 0.25);
    const double start = months[std::find(steps.begin(), steps.end(), step) - steps.begin()];
    offer(rule, start * kMonth, step * kMonth, days, bits);
    const Values usual = usual_slots(months, 12);
    if (months.size() >= 2 * usual.size())
      offer(rule, (start - remainder_of(start, 12)) * kMonth, 12 * kMonth,
            product(usual, kMonth, days), bits + kHabitBits + kBreakBits);
  }

  std::span<const double> times_;
  const Timeline& spelling_;
  Values steps_;
  TimeGrid best_;
};

}  // namespace

bool TimeGrid::holds() const {
  const Index count = std::ssize(steps);
  if (length < 2 || strays > std::max<Index>(1, count / 20)) return false;
  if (2 * gaps() <= length) return true;
  Index runs = 1;
  for (Index i = 1; i < count; ++i) runs += steps[i] == steps[i - 1] + 1 ? 0 : 1;
  // A time by itself at either end is more likely mistyped.
  return strays == 0 && 20 * runs <= count && steps[1] == 1 && steps[count - 2] == length - 2;
}

TimeGrid grid_of(std::span<const double> times, const Timeline& spelling) {
  return Search(times, spelling).best();
}

}  // namespace randlearn
