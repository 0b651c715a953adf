// Small questions about the values of a column.
#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "data/row_set.h"

namespace randlearn {

class MissingValues;

/// `make(0)`, `make(1)` and so on, called in that order.
template <class Make>
auto vector_of(Index count, const Make& make) {
  std::vector<std::decay_t<decltype(make(count))>> items;
  items.reserve(count);
  for (Index i = 0; i < count; ++i) items.push_back(make(i));
  return items;
}

/// The different numbers, or codes of categories, in these rows, without the missing ones. The
/// search ends once it has found `most`, so the size counts them up to that limit.
std::set<double> distinct_values(const Column& column, const RowSet& rows, Index most);

/// How many of these rows have each level of a column of categories.
std::vector<Index> counts_in(const Column& column, const RowSet& rows);

/// How many there are up to the last that is not NaN.
Index length_before_gap(std::span<const double> values);

/// The same column, with gaps for those numbers and categories.
Column with_gaps(const Column& column, const MissingValues& missing);

/// For a message. Rows from a file have options for their reading, and those from memory have none.
inline const char* way_out(const Table& table, const char* for_file, const char* for_memory) {
  return table.source().empty() ? for_memory : for_file;
}

/// Rising, each once, and without NaN.
std::vector<double> sorted_distinct(std::vector<double> values);

/// The one that has this share of the values below it. There are some, and the share is under 1.
template <class T>
double value_at_share(std::vector<T> values, double share) {
  const auto place =
      values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// The positions of the values from the least up. Equal ones keep their order.
std::vector<Index> rising_order(std::span<const double> values);

/// For each row of a column of numbers, what `change` makes of it.
template <class Change = std::identity>
std::vector<double> numbers_in(const Column& column, const Change& change = {}) {
  std::vector<double> values(column.rows());
  for (Index row = 0; row < column.rows(); ++row) values[row] = change(column.number(row));
  return values;
}

/// For each row of a column of categories, the meaning of its level, or NaN if it is missing.
std::vector<double> numbers_by_level(const Column& column, std::span<const double> meanings);

/// How often values change from one to the next.
struct Trend {
  explicit Trend(std::span<const double> values);

  /// Whether fewer than one change in so many goes against the others.
  [[nodiscard]] bool runs_one_way(Index but_one_in) const {
    return but_one_in * std::min(rises, falls) < rises + falls;
  }

  Index rises = 0;
  Index falls = 0;
};

}  // namespace randlearn
