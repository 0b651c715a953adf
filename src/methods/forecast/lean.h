#pragma once

#include <cmath>

#include "core/array.h"

namespace randlearn {

/// The value `step` rows after the end of `past`, if its last `lag` rows repeat.
inline double repeated(In<double> past, Index lag, Index step, Index channel) {
  return past(past.rows - lag + step % lag, channel);
}

/// How far a channel's forecast leans on repeating its last rows.
struct Lean {
  double share = 0;
  Index lag = 1;  ///< The rows that are repeated: one, or a season.

  /// `step` counts from 0, after the end of `past`.
  [[nodiscard]] double blend(double forecast, In<double> past, Index step, Index channel) const {
    return std::lerp(forecast, repeated(past, lag, step, channel), share);
  }
};

}  // namespace randlearn
