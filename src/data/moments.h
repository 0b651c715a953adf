#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "core/thread_pool.h"
#include "data/row_set.h"

namespace randlearn {

/// Weighted statistics of a column's values, without the missing ones.
struct Moments {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  double mean = 0;
  double deviation = 0;  ///< Zero if the column is constant to rounding.
  double missing_share = 0;
};

/// For each column; those of categories are skipped. Refuses an infinite value.
std::vector<Moments> column_moments(ThreadPool& pool, const Table& table, const RowSet& rows);

[[noreturn]] void refuse_infinite(const Table& table, Index row, Index col);

struct Range {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();

  void include(const Range& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// Just the least and greatest value of each, in one pass. Refuses an infinite value.
std::vector<Range> column_ranges(const Table& table, const RowSet& rows);

}  // namespace randlearn
