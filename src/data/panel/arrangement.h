// The choice among the readings of some times.
#pragma once

#include "data/time_grid.h"
#include "data/time_readings.h"

namespace randlearn {

/// One reading of the times of some rows, on the grid that suits it best.
struct Arrangement {
  Arrangement(const TimeReading& reading, std::span<const Index> some);

  /// The row of the first time that is off the grid, or else of the one after the longest pause.
  [[nodiscard]] Index oddest() const;

  const TimeReading* reading;
  std::vector<Index> rows;  ///< One for each different time, oldest first.
  std::vector<double> times;
  std::vector<std::pair<Index, Index>> repeats;  ///< A row, and a later one with its time.
  TimeGrid grid;
};

/// The most regular one. Refuses dates that are as regular with the day first as with the month.
Arrangement arrange(const Table& times, const TimeReadings& found, std::span<const Index> rows);

}  // namespace randlearn
