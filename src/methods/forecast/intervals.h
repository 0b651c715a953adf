#pragma once

#include <vector>

#include "core/array.h"

namespace randlearn::forecasting {

/// The sizes of a channel's forecast errors, as a backtest saw them.
struct ErrorModel {
  std::vector<double> scales;     ///< About the root mean square at each step, made to rise.
  std::vector<double> quantiles;  ///< Of |error| / scale, evenly from the least to the largest.
  double growth = 0;              ///< The power of the step by which the scale goes on.
  /// The same of the true value less the forecast, which shows how the errors lean.
  std::vector<double> signed_quantiles = {};
  double lean = 0;  ///< How far those are trusted.

  /// `errors` is origins × steps, with so many independent rows among them, and NaN where there is
  /// none. Without any, the errors are those of a random walk.
  static ErrorModel fit(In<float> errors, double independent);

  /// `step` counts from 0.
  [[nodiscard]] double scale(Index step) const;

  /// How many scales the bounds lie below the forecast, and above it.
  [[nodiscard]] std::pair<double, double> reaches(double level) const;
};

}  // namespace randlearn::forecasting
