#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

/// Mean absolute errors of forecasts from the last fifth of a series, which no tuning has seen.
/// Each has a value for each channel.
struct Backtest {
  Index origins = 0;
  Index horizon = 0;
  std::vector<double> error;
  std::vector<double> standard_error;        ///< Of that. Empty in a file of format version 1.
  std::vector<double> naive_error;           ///< Of repeating the last value.
  std::vector<double> seasonal_naive_error;  ///< Of repeating the last season.
};

struct ForecasterInfo {
  std::vector<std::string> channels;
  std::string time_column;  ///< Empty if it has no name, or if there is none.
  Index rows = 0;           ///< With the times that had none.
  Index season = 1;
  std::vector<std::string> members;  ///< What each of the averaged networks predicts, in words.
  std::vector<double> naive_shares;  ///< Of each channel's forecast, that repeat its last rows.
  Backtest backtest;
  std::vector<std::string> warnings;
  Options options;
};

/// Each matrix is steps × channels.
struct Forecast {
  std::vector<std::string> times;  ///< Spelt as in the series. Without any, row numbers from 1.
  Matrix values;
  Matrix lower;
  Matrix upper;
  double level = 0;
};

/// The rows of a series, in any order if they have times.
struct TimeSeries {
  TimeSeries() = default;
  /// Finds the columns that tell the time, as docs/forecasting.md describes. The rest are channels.
  TimeSeries(const Table& table);
  TimeSeries(Table times, Table channels)
      : times(std::move(times)), channels(std::move(channels)) {}

  Table times;     ///< Dates, their parts, or numbers. Without any, each row is one step.
  Table channels;  ///< Numbers, with NaN for a gap.
};

struct ForecasterState;

/// Continues a series with echo state networks that run free. It is immutable.
class Forecaster {
 public:
  explicit Forecaster(std::shared_ptr<const ForecasterState> state) : state_(std::move(state)) {}

  /// It reads the options of the `method` "forecast".
  static Forecaster fit(const TimeSeries& series, const Options& options = {},
                        const Monitor& monitor = {});

  /// As for a `Model`.
  static Forecaster load(const std::string& path);
  void save(const std::string& path) const;
  static Forecaster from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const ForecasterInfo& info() const;

  /// The next steps, with intervals that are meant to hold the share `level` of the true values.
  [[nodiscard]] Forecast forecast(Index horizon, double level = 0.9) const;

  /// An SVG picture of a forecast, after the end of `series` if that has columns.
  [[nodiscard]] std::string plot(const Forecast& forecast, const TimeSeries& series = {}) const;

 private:
  std::shared_ptr<const ForecasterState> state_;
};

}  // namespace randlearn
