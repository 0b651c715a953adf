#pragma once

#include <vector>

#include "data/timeline.h"

namespace randlearn::forecasting {

/// Where the clocks change in a series of hours or less. Its steps stay even, but its seasons
/// follow the clocks: the shops still open at nine.
class Clock {
 public:
  /// For the steps from `first` up to `end`.
  Clock(const Timeline& timeline, Index first, Index end);

  /// The steps by which the clocks are ahead of Greenwich at that one.
  [[nodiscard]] Index lead(Index step) const { return leads_[changes_up_to(step)]; }

  [[nodiscard]] bool changes(Index first, Index last) const {
    return changes_up_to(first) != changes_up_to(last);
  }

 private:
  [[nodiscard]] Index changes_up_to(Index step) const;

  std::vector<Index> steps_;        // the first after each change
  std::vector<Index> leads_ = {0};  // before the first change, and after each
};

}  // namespace randlearn::forecasting
