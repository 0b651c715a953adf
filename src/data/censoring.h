#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Where a target has many ties at an end of its range, as a class's code does, a prediction beyond
/// that end is no error for the rows on it. An end without ties is infinite.
struct Censoring {
  std::vector<float> low;
  std::vector<float> high;

  [[nodiscard]] bool any() const {
    const auto is_finite = [](float end) { return std::isfinite(end); };
    return std::any_of(low.begin(), low.end(), is_finite) ||
           std::any_of(high.begin(), high.end(), is_finite);
  }

  [[nodiscard]] bool forgives(Index output, float target, float error) const {
    return (target >= high[output] && error < 0) || (target <= low[output] && error > 0);
  }
};

}  // namespace randlearn
