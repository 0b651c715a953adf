#pragma once

#include "methods/forecast/intervals.h"
#include "methods/forecast/shared_model.h"

namespace randlearn::forecasting {

/// The weights of the `Candidate`s.
struct Blend {
  std::vector<double> shared;  ///< For a series that has no backtest.
  Matrix own;                  ///< Series × candidates.

  /// In the window's frame. `candidates` is a row of `SharedModel::candidates`.
  [[nodiscard]] double of(Index series, const float* candidates, Index step, Index steps) const;
};

/// The forecasts of a backtest, with a row for each origin.
struct Runs {
  enum Place { kSeries, kStep, kScale, kPlaces };

  Matrix places;  ///< The step is the first that is forecast, and the scale is that of MASE.
  Matrix forecasts;
  Matrix actual;  ///< NaN where there is nothing to score.
  Matrix seasonal_naive;
  Matrix naive;  ///< One column.
};

/// All that is fitted for one channel.
struct ChannelModel {
  SharedModel shared;
  Blend blend;
  ErrorModel errors;
  Runs runs;
};

/// On the rows before the cutoffs, with that share of the usual number of windows.
using SharedFit = std::function<SharedModel(const Cutoffs&, double effort)>;

/// Fits the shared model twice more on earlier rows, and forecasts from rolling origins near the
/// end of each series. Neither those models nor the blend of a run have seen a row after its
/// origin.
ChannelModel fit_and_backtest(Context& context, const Panel& panel, const SharedFit& fit,
                              Index horizon);

}  // namespace randlearn::forecasting
