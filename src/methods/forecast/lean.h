#pragma once

#include "core/array.h"

namespace randlearn {

/// How far a channel's forecast leans on repeating its last rows.
struct Lean {
  double share = 0;
  Index lag = 1;  ///< The rows that are repeated: one, or a season.

  /// From the errors that the networks and the two naive forecasts had on the same rows.
  static Lean by_errors(double networks, double naive, double seasonal_naive, Index season);

  /// `step` counts from 0, after the end of `past`.
  [[nodiscard]] double blend(double forecast, In<double> past, Index step, Index channel) const;
};

/// The value `step` rows after the end of `past`, if its last `lag` rows repeat.
inline double repeated(In<double> past, Index lag, Index step, Index channel) {
  return past(past.rows - lag + step % lag, channel);
}

}  // namespace randlearn
