// The times of a series, as a rule that continues them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/dates.h"

namespace randlearn {

/// Times come in rounds of one length, such as a week, and at the same slots in each round.
struct Timeline {
  enum class Unit {
    numbers,
    seconds,  ///< Since 1970.
    months,   ///< Days since the year 0, with `kMonth` of them in every month.
  };
  static constexpr int kMonth = 31;
  /// The share of a step by which a time that wavers may miss it.
  static constexpr double kTolerance = 0.35;
  static constexpr int kEveryDay = 0x7F;
  static constexpr int kWorkingDays = 0x1F;

  Unit unit = Unit::numbers;
  double last = 0;                  ///< The time from which steps are counted.
  double step = 1;                  ///< The length of a round.
  std::vector<double> slots = {0};  ///< Rising, from `last` to less than a round after it.

  // By months, a day that a month lacks is its last.
  int second = 0;            ///< Of the day.
  int weekdays = kEveryDay;  ///< A bit for each on which a time may fall, from Monday.
  bool backwards = false;    ///< Whether a time moves to the one before, or else to the next.

  /// Of the dates. It may also have %f for the fraction of a second, %s for seconds since 1970,
  /// %G and %V for an ISO week, and %Z, %z or %o for an offset such as +01:00, +0100 or +01.
  std::string pattern = {};
  int digits = 0;          ///< Of %f.
  std::string zone = {};   ///< Whose clocks show the dates.
  bool universal = false;  ///< Whether the seconds are true instants, or else what the clocks show.

  /// The time so many steps after `last`, or before it: a number, or seconds since 1970.
  [[nodiscard]] double at(Index steps) const;
  [[nodiscard]] std::string text(Index steps) const { return text_of(at(steps)); }
  [[nodiscard]] std::string text_of(double time) const;

  /// For a time that the pattern may be too coarse to show.
  [[nodiscard]] std::string text_in_full(double time) const;

  /// The mean time from one step to the next, in the unit of `at`.
  [[nodiscard]] double mean_step() const;

  /// The last step that is not after the time.
  [[nodiscard]] Index step_before(double time) const;

  [[nodiscard]] Index nearest_step(double time) const;

  /// The step that has this time, or `roughly` one that is near it.
  [[nodiscard]] std::optional<Index> step_at(double time, bool roughly) const;

  /// What might be added to `last` so that a step has this time, the plainest first.
  [[nodiscard]] std::vector<double> shifts_to(double time) const;

  /// The same times, counted from the one that is so many steps on.
  [[nodiscard]] Timeline moved(Index steps) const;

  /// The lengths in steps of its cycles, the shortest first.
  [[nodiscard]] std::vector<double> cycles() const;
};

/// The day in the unit `months`.
double month_day_of(const CivilTime& time);

/// The Monday of an ISO week.
Moment week_start(int year, int week);

}  // namespace randlearn
