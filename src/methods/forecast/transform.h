#pragma once

#include <string>
#include <vector>

#include "core/array.h"

namespace randlearn {

/// What a network predicts in place of a series: its logarithm or not, differenced at some lags.
struct Transform {
  bool logarithm = false;
  std::vector<Index> lags;

  /// The first rows of a series, which have no transformed value.
  [[nodiscard]] Index reach() const;

  [[nodiscard]] Matrix apply(In<double> series) const;

  /// The rows that follow `past`, which has at least `reach` rows, from their transformed values.
  [[nodiscard]] Matrix restore(In<double> past, In<double> transformed) const;

  [[nodiscard]] std::string words() const;
};

/// Those that are worth a try on so many rows, the plainest first.
std::vector<Transform> transforms_for(Index rows, Index season, bool positive);

/// The lag from 2 at which the changes of some channel clearly repeat, or 1.
Index find_season(In<double> series);

}  // namespace randlearn
