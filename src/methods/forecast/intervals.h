#pragma once

#include <vector>

#include "core/array.h"

namespace randlearn {

/// The sizes of a channel's forecast errors, as a backtest saw them.
struct ErrorModel {
  std::vector<double> scales;     ///< The root mean square at each step, made to rise.
  std::vector<double> quantiles;  ///< Of |error| / scale, evenly from the least to the largest.
  double growth = 0;              ///< The power of the step by which the scale goes on.

  /// `errors` is origins × steps, with so many independent rows among them, and NaN for a gap.
  static ErrorModel fit(In<double> errors, double independent);

  /// `step` counts from 0.
  [[nodiscard]] double half_width(Index step, double level) const;
};

}  // namespace randlearn
