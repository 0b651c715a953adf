#pragma once

// What stands in for rows that came in blocks, when a check has to judge them all.

#include <map>

#include "data/moments.h"
#include "data/row_sample.h"

namespace randlearn {

/// All rows of a single block, or some that are spread evenly over several.
class EvenSample {
 public:
  void add(const Table& block);
  Table rows();

 private:
  static constexpr Index kRows = 4096;  // several times what any of the checks looks at

  void offer(const Table& block);

  Table latest_;
  Index offered_ = 0;
  RowSample sample_{kRows};
};

/// The few lowest and highest values of a column of numbers, which decide what is a gap's code.
class Ends {
 public:
  void add(const Column& column, const RowSet& rows);
  [[nodiscard]] Range range() const;

  /// Each of those values, and twice if it recurs.
  [[nodiscard]] Column column() const;

 private:
  std::map<double, bool> recurs_;
  Range between_;  // the gap between the low and the high ones
  Column like_ = Column::numbers("", {});
};

}  // namespace randlearn
