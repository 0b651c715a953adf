// When the rows of a table happened.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/row_set.h"
#include "randlearn/table.h"

namespace randlearn {

struct RowTimes {
  std::vector<Index> columns;  ///< That give them, the most significant first.
  std::vector<double> values;  ///< For each row, rising with time; NaN where it is missing.
  bool dated = true;           ///< Or else only a name such as "t" says that they are times.
};

/// From a column of dates, with any column of times of day; or from columns called year, month, day
/// and hour; or from numbers called such as "t" or "timestamp". Refuses dates that cannot be read.
std::optional<RowTimes> find_times(const Table& table);

/// The `values` for those `columns`, once they hold numbers or seconds.
std::vector<double> combined_times(std::span<const Column> columns);

/// The positions of the rows in their set, oldest first. Rows of one time keep their order, which
/// is turned round if the rest mostly runs backwards. Refuses a row without a time.
std::vector<Index> time_order(const Table& table, const RowTimes& times, const RowSet& rows);

}  // namespace randlearn
