// From origins in a panel to the rows of the shared model.
#pragma once

#include <functional>

#include "features/reservoir/reservoir.h"
#include "methods/forecast/effects.h"
#include "methods/forecast/window.h"

namespace randlearn::forecasting {

/// Where a forecast starts: after so many rows of a series, the last of which has a value.
struct Origin {
  Index series;
  Index row;
};

/// The windows before some origins, with a row for each.
struct Windows {
  Windows(Index count, Index features, Index horizon);

  [[nodiscard]] Index count() const { return frames.rows; }
  [[nodiscard]] Index horizon() const { return frames.cols; }
  [[nodiscard]] In<float> locals_of(Index i) const {
    return {locals.row(i), kLocals, horizon(), horizon()};
  }

  /// What an error of 1 at that step adds to MASE. A series with next to no scale would outweigh
  /// all others, so there is a limit.
  [[nodiscard]] double cost(Index i, Index step) const;

  Array<float> features;  ///< The last is 1.
  Array<float> locals;
  Array<Adjustment> frames;  ///< See `Window`. They have the effects of the inputs too.
  Array<float> truth;        ///< In those frames. NaN where it is not known.
  std::vector<double> scales;
  std::vector<Index> lengths;
  std::vector<double> floors;  ///< 0 if the series has never been negative.
};

/// The feature map of one channel. What it makes of an origin depends on no later row, apart from
/// the inputs that are known ahead.
struct Observer {
  static Observer fit(Context& context, const Panel& panel, Index channel, const Shape& shape,
                      const std::vector<Index>& ahead, const Cutoffs& cutoffs, Index neurons,
                      std::uint64_t seed);

  /// For each of the neurons' inputs, how often they should draw it.
  [[nodiscard]] std::vector<double> importances() const;
  [[nodiscard]] Index width() const { return layer.neurons() + layer.inputs() + 1; }

  /// The `origins` are in the order of their series. The effects in a series are judged by its rows
  /// before the cutoff, and its truth is known up to its limit.
  [[nodiscard]] Windows observe(Context& context, const Timeline& timeline,
                                std::span<const Series> series, std::span<const Origin> origins,
                                const Cutoffs& cutoffs, const Cutoffs& limits) const;

  Index channel = 0;
  Shape shape;
  double volatility = 0;  ///< See `WindowReader`.
  Inputs inputs;
  InputEffects effects;
  std::shared_ptr<const Reservoir> reservoir;
  Layer layer;
};

}  // namespace randlearn::forecasting
