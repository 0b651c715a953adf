#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "randlearn/fit.h"

namespace randlearn {

/// Copies of the rows with the lowest keys. Which rows those are does not depend on how they were
/// cut into blocks, nor on the order in which samples are merged.
class RowSample {
 public:
  struct Mark {
    double key = HUGE_VAL;  ///< A row with an infinite one is never kept.
    Index position = 0;     ///< Among all rows. It breaks ties.
    Index origin = 0;       ///< The position at which the row's sequence starts.

    auto operator<=>(const Mark&) const = default;
  };

  RowSample() = default;
  explicit RowSample(Index capacity) : capacity_(capacity) {}
  /// A settled one.
  RowSample(Index capacity, Dataset rows, std::vector<Mark> marks);

  [[nodiscard]] Index capacity() const { return capacity_; }
  [[nodiscard]] Index size() const { return std::min(capacity_, std::ssize(marks_)); }

  /// Calls `mark` for each row in order.
  void offer(const Dataset& data, const std::function<Mark(Index row)>& mark);
  void merge(const RowSample& other);

  /// Drops the rows beyond the capacity, and puts the rest in the order of their positions.
  void settle();

  /// These two are for a settled sample.
  [[nodiscard]] Dataset rows() const { return pieces_.empty() ? Dataset() : pieces_.front(); }
  [[nodiscard]] const std::vector<Mark>& marks() const { return marks_; }

 private:
  void settle_if_large();

  Index capacity_ = 0;
  Mark bar_;  // no row from it up can stay
  std::vector<Dataset> pieces_;
  std::vector<Mark> marks_;  // of their rows, end to end
};

}  // namespace randlearn
