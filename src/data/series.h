// From a table to channels over evenly spaced steps.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/timeline.h"

namespace randlearn {

struct Series {
  Matrix values;  ///< Steps × channels, oldest first, with NaN in the gaps. The last row has none.
  std::vector<std::string> names;
  std::string time_column = {};
  Timeline timeline = {};  ///< Counted from the last row.
};

/// The columns that tell the time, and the others. With `keep_one`, those include some numbers.
std::pair<Table, Table> split_times(const Table& table, bool keep_one);

/// Puts the rows in the order of the `times`, if those have columns. Refuses channels of text,
/// codes for gaps, and times that repeat or follow no pattern.
Series series_of(const Table& times, const Table& channels, std::vector<std::string>& warnings);

}  // namespace randlearn
