// Which columns of a series tell the time, by their names and values.
#pragma once

#include <vector>

#include "randlearn/table.h"

namespace randlearn {

enum class TimeRole {
  none,
  dates,
  // The parts of a date, as whole numbers or names.
  year,
  quarter,
  month,
  week,
  day,
  hour,
  minute,
  second,
  clock,    ///< Times of day.
  count,    ///< Numbers with a name such as "t".
  unread,   ///< Texts that seem to be times, in a spelling that is not known.
  counter,  ///< Numbers that order the rows if nothing else does.
  idle,     ///< Weekdays, or the numbers that the rows once had.
};

/// For each column.
std::vector<TimeRole> time_roles(const Table& table);

/// Whether one of the roles lies from `first` to `last`.
bool any_between(const std::vector<TimeRole>& roles, TimeRole first, TimeRole last);

/// The most that a "year", a "month" and so on down to a "minute" can last, so that their sum keeps
/// the order. 0 for any other name.
double part_seconds(const std::string& name);

/// For each row the number that it holds or spells, also as in "Q3" or "March"; otherwise NaN.
std::vector<double> part_values(const Column& column);

/// Whether two rows have the same value.
bool repeats(const Column& column);

}  // namespace randlearn
