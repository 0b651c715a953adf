// The errors of a backtest's runs.
#pragma once

#include "methods/forecast/backtest.h"

namespace randlearn::forecasting {

/// The means over some cells of the runs. Each is NaN if there are none.
struct Score {
  void add(const Runs& runs, Index run, Index step);

  [[nodiscard]] double error() const { return errors_ / count; }
  [[nodiscard]] double naive_error() const { return naive_ / count; }
  [[nodiscard]] double seasonal_error() const { return seasonal_ / count; }
  /// These two leave out a run whose series had not yet changed.
  [[nodiscard]] double mase() const { return scaled_ / scaled_count_; }
  [[nodiscard]] double seasonal_mase() const { return scaled_seasonal_ / scaled_count_; }

  double count = 0;

 private:
  double errors_ = 0;
  double naive_ = 0;
  double seasonal_ = 0;
  double scaled_ = 0;
  double scaled_seasonal_ = 0;
  double scaled_count_ = 0;
};

struct Scores {
  Scores(const Runs& runs, Index series);

  /// Appends one channel's figures.
  void add_to(Backtest& backtest) const;

  Score all;
  std::vector<Score> by_series;
  std::vector<Score> by_step;  ///< Up to the last that was scored.
  Index origins;
  double standard_error = NAN;
};

}  // namespace randlearn::forecasting
