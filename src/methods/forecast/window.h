// What the last rows of one series say, by themselves.
#pragma once

#include "core/array.h"
#include "methods/forecast/seasons.h"
#include "methods/forecast/shape.h"

namespace randlearn::forecasting {

/// The forecasts that need no other series.
enum Local { kNaive, kSeasonalNaive, kTheta, kTrend, kMedian, kLocals };

/// Fewer rows have too few changes to measure the others by.
inline constexpr Index kLeastWindow = 4;

/// The means of so many blocks of rows show the reservoir the more distant past.
inline constexpr Index kBlocks = 24;

/// Where a window's results go. The shared model and the blend work without a scale: a forecast `r`
/// stands for `frames[step].applied(r)`, whose factor is a usual change and whose offset is the
/// level, both with their seasons.
struct Window {
  std::span<Adjustment> frames;
  View<float> locals;  ///< kLocals × steps
  std::span<float> features;
  std::span<float> blocks;  ///< The oldest first.
};

/// It only holds scratch memory.
class WindowReader {
 public:
  /// The usual change of a very short series is taken to be `volatility` times its level.
  WindowReader(const Shape& shape, double volatility) : shape_(shape), volatility_(volatility) {}

  static Index features(const Shape& shape);

  /// Of each of those: how often a neuron should draw it.
  static std::vector<double> importances(const Shape& shape);

  /// `past` starts and ends with a value. Returns its mean absolute change over a season, which is
  /// the scale of MASE. O(past + horizon).
  double read(std::span<const double> past, const Window& out);

 private:
  const Shape& shape_;
  double volatility_;
  SeasonRemover remover_;
  std::vector<double> filled_;
  std::vector<double> adjusted_;
  std::vector<float> scaled_;
  std::vector<float> sorted_;
};

/// The mean absolute difference of values that are `lag` apart, without NaN. 0 if there is none.
double mean_change(std::span<const double> values, Index lag);

}  // namespace randlearn::forecasting
