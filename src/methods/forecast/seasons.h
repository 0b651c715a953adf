#pragma once

#include <span>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn::forecasting {

/// How a value with a season or an effect follows from one without: value · factor + offset.
struct Adjustment {
  double factor = 1;
  double offset = 0;

  [[nodiscard]] double applied(double value) const { return value * factor + offset; }
  [[nodiscard]] double removed(double value) const { return (value - offset) / factor; }
  /// This one, applied after `inner`.
  [[nodiscard]] Adjustment around(const Adjustment& inner) const {
    return {factor * inner.factor, applied(inner.offset)};
  }
};

/// Takes seasons out of values, as differences from a centred moving average or as ratios to it,
/// whichever foretells the next season better. It only holds scratch memory.
class SeasonRemover {
 public:
  /// Puts the season of the following steps inside `ahead`. Neighbouring steps of the season are
  /// averaged over `smoothing`. Returns the share of it that was not put down to chance, which is 0
  /// unless it comes twice. O(values).
  double remove(std::span<double> values, Index season, Index smoothing,
                std::span<Adjustment> ahead);

 private:
  struct Estimate {
    std::vector<double> indices;
    double error = 0;
    double share = 0;
  };

  void estimate(std::span<const double> values, Index season, Index smoothing, bool ratios,
                Estimate& result);

  std::vector<double> trend_;
  std::vector<double> deviations_;
  std::vector<double> smooth_;
  std::vector<double> means_;
  Estimate added_;
  Estimate multiplied_;
};

}  // namespace randlearn::forecasting
