#pragma once

#include <array>
#include <span>

#include "randlearn/matrix.h"

namespace randlearn::forecasting {

/// Exponential smoothing of values without a season. A fixed set of gains runs side by side, and
/// their results are averaged by their likelihoods, which is steadier than the best one and needs
/// no search. O(values).
struct Smoothing {
  /// There is at least one value, and a usual change is about 1.
  explicit Smoothing(std::span<const float> values);

  /// The theta method: the level without a trend, and half the slope of a straight line.
  [[nodiscard]] double theta(Index step) const {
    return level + slope / 2 * (static_cast<double>(step) + age);
  }

  /// Levels with a lasting trend, a damped one or none.
  [[nodiscard]] double trended(Index step) const;

  double level = 0;  ///< With the next two, of the smoothers without a trend.
  double gain = 0;
  double age = 0;    ///< The mean age of the values in that level, from 1.
  double slope = 0;  ///< Of the straight line.
  double trended_level = 0;
  double lasting_trend = 0;
  double damped_trend = 0;
  /// The logarithm of the least error without a trend, over that with one.
  double gain_from_trend = 0;
};

}  // namespace randlearn::forecasting
