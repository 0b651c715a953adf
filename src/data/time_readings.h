// What the columns of times in a series can mean.
#pragma once

#include <vector>

#include "data/timeline.h"

namespace randlearn {

struct TimeReading {
  std::vector<double> times;  ///< For each row.
  Timeline spelling;          ///< With the unit `numbers` or `seconds`, and no steps yet.
};

struct TimeReadings {
  std::vector<Index> columns;  ///< That give the times, the most significant first.
  /// Day and month may be either way round, and the rows may keep to the clocks or to true time.
  std::vector<TimeReading> readings;
};

/// Every column of `table` tells the time, and the best of them are read. Refuses a time that is
/// missing or cannot be read.
TimeReadings time_readings(const Table& table);

}  // namespace randlearn
