#pragma once

#include <string>
#include <vector>

#include "randlearn/table.h"

namespace randlearn {

/// The times of a series' rows, as a rule that continues them.
struct Timeline {
  enum class Unit { numbers, seconds, weekdays, months, first_weekdays, last_weekdays };

  Unit unit = Unit::numbers;
  double last = 0;  ///< A number, or a `Moment`.
  double step = 1;
  std::string pattern = {};  ///< Of the dates.
  int day = 1;               ///< Of each month, or its last if it has no such day.

  /// So many steps after the last row, or before it.
  [[nodiscard]] std::string text(Index steps) const;

  /// The lengths in steps of the calendar's cycles, the shortest first.
  [[nodiscard]] std::vector<double> cycles() const;
};

/// A table as channels over time.
struct Series {
  Table channels;  ///< Oldest first.
  std::string time_column;
  Timeline timeline;
};

/// The first column of dates, or else a first column of numbers that counts time; or -1.
Index likely_times(const Table& table);

/// The times are the one column of categories, or a first column of numbers that counts them.
/// Refuses other categories, gaps in the values, and times that are out of order.
Series series_of(const Table& table, std::vector<std::string>& warnings);

}  // namespace randlearn
