// The timeline that some times follow.
#pragma once

#include <span>
#include <vector>

#include "data/timeline.h"

namespace randlearn {

struct TimeGrid {
  static constexpr Index kStray = -1;

  Timeline timeline;              ///< Counted from the last time that is on it.
  std::vector<Index> steps = {};  ///< Of each time from the first, or `kStray` if it is off it.
  Index length = 0;               ///< The steps from the first time to the last, with both.
  Index strays = 0;
  double bits = HUGE_VAL;  ///< That describe the rule, and how the times depart from it.

  [[nodiscard]] Index gaps() const { return length - (std::ssize(steps) - strays); }

  /// Whether the times fill half of it, or come in long runs, and hardly any is off it.
  [[nodiscard]] bool holds() const;
};

/// Tries even steps, some hours of some weekdays, and some days of some months, and takes the
/// shortest description. There are two `times` or more, and they rise. `spelling` says whether they
/// are numbers or seconds, and how they are written.
TimeGrid grid_of(std::span<const double> times, const Timeline& spelling);

}  // namespace randlearn
