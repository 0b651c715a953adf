#pragma once

#include <vector>

#include "data/panel/panel.h"

namespace randlearn::forecasting {

/// The lengths, in steps, that a forecast of one channel works with.
struct Shape {
  Index horizon = 1;            ///< The steps that it gives at once.
  std::vector<double> seasons;  ///< The shortest first. There may be none.
  Index memory = 1;             ///< The last rows, on which alone it depends.
  Index lags = 1;               ///< Those of them that the shared model sees singly.

  [[nodiscard]] Index season() const { return seasons.empty() ? 1 : std::lround(seasons[0]); }
  bool operator==(const Shape&) const = default;
};

Shape shape_of(std::vector<double> seasons, Index horizon);

/// The seasons that are `given`, or those of the calendar, or else one that the values show.
/// Refuses a given one that no series has gone through.
std::vector<double> find_seasons(const Panel& panel, Index channel, std::vector<double> given,
                                 std::vector<std::string>& warnings);

}  // namespace randlearn::forecasting
