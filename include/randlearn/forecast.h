#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

/// The mean absolute errors of forecasts from rolling origins near the end of each series. Each of
/// those was made without any later row. The vectors have a value for each channel.
struct Backtest {
  Index origins = 0;
  Index horizon = 0;
  std::vector<double> error;
  std::vector<double> standard_error;        ///< Of that. Empty in a file of format version 1.
  std::vector<double> naive_error;           ///< Of repeating the last value.
  std::vector<double> seasonal_naive_error;  ///< Of repeating the last season.
  /// The mean over the series of the error, in units of the usual change over a season. These two
  /// are empty in a file of format version 1.
  std::vector<double> mase;
  std::vector<double> seasonal_naive_mase;
};

/// The backtest of one channel in full. Each error stands beside that of the seasonal naive
/// forecast.
struct BacktestTables {
  Table forecasts;  ///< A row for each series, origin and step that has a true value.
  Table by_series;
  Table by_step;
};

struct ForecasterInfo {
  std::vector<std::string> channels;  ///< The columns that are forecast.
  std::string time_column;            ///< Empty if it has no name, or if there is none.
  std::vector<std::string> id_columns;
  Index series = 1;
  Index rows = 0;  ///< With the times that had none.
  Index season = 1;
  std::vector<double> seasons;  ///< All that the first channel has, in steps.
  // The inputs that the model reads.
  std::vector<std::string> fixed_inputs;
  std::vector<std::string> past_inputs;
  std::vector<std::string> known_ahead;
  std::vector<std::string> members;  ///< What the first channel's forecast blends, in words.
  Backtest backtest;
  std::vector<std::string> warnings;
  Options options;
};

/// The matrices have a column for each channel, and a row for each step of each series in turn.
struct Forecast {
  std::vector<std::string> times;  ///< Spelt as in the series. Without any, row numbers from 1.
  Matrix values;
  Matrix lower;
  Matrix upper;
  double level = 0;
  std::vector<std::string> channels = {};
  Table keys =
      {};  ///< Each row's ids, and last its time, in a column of the type that the fit got.
  std::vector<std::string> warnings = {};
};

/// Columns by name. The times and the targets are found, as docs/forecasting-reference.md
/// describes, unless they are named.
struct SeriesColumns {
  std::vector<std::string> ids = {};  ///< That tell the series of a long table apart.
  std::vector<std::string> times = {};
  std::vector<std::string> targets = {};
  std::optional<std::vector<std::string>> known_ahead = {};
  bool strict = true;  ///< Whether a name among those that is no input is refused.
};

/// The rows of one series or of many, in any order if they have times.
struct TimeSeries {
  TimeSeries() = default;
  TimeSeries(const Table& table, const SeriesColumns& named = {});
  TimeSeries(Table times, Table channels)
      : times(std::move(times)), channels(std::move(channels)) {}

  Table times;     ///< Dates, their parts, or numbers. Without any, each row is one step.
  Table channels;  ///< Numbers, with NaN for a gap.
  Table ids;       ///< Without columns, all rows are one series.
  Table inputs;
  /// The inputs whose values each forecast will be given. If this is not set, the forecaster keeps
  /// all rows, and fits itself again for the inputs that a forecast is given.
  std::optional<std::vector<std::string>> known_ahead;
};

struct ForecasterState;

/// Continues one series or many, with one model for all that is blended with simple forecasts of
/// each. It is immutable. Of the options called `machine`, it reads `n_jobs`.
class Forecaster {
 public:
  explicit Forecaster(std::shared_ptr<const ForecasterState> state) : state_(std::move(state)) {}

  /// It reads the options of the `method` "forecast", or with ids those of "panel".
  static Forecaster fit(const TimeSeries& series, const Options& options = {},
                        const Monitor& monitor = {});

  /// As for a `Model`.
  static Forecaster load(const std::string& path);
  void save(const std::string& path) const;
  static Forecaster from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const ForecasterInfo& info() const;

  /// The steps after each series' last row, with intervals that are meant to hold the share `level`
  /// of the true values. `future` has the ids, the times and the inputs that are known ahead. A new
  /// id in it is forecast as the series that are most like it.
  [[nodiscard]] Forecast forecast(Index horizon, double level = 0.9, const Table& future = {},
                                  const Options& machine = {}) const;

  /// The ids and the times that such a `future` needs. The times are `spelt` as text, or else have
  /// the type that the fit got.
  [[nodiscard]] Table next_rows(Index horizon, bool spelt = true) const;

  /// After later rows, which have the columns of the fit. They are added to the model's sums; the
  /// blend, the intervals and the effects of the inputs stay.
  [[nodiscard]] Forecaster update(const Table& rows, const Options& machine = {}) const;

  [[nodiscard]] BacktestTables backtest(Index channel = 0, bool spelt = true) const;

  /// An SVG picture of a forecast, after the last rows or after `series` if that has columns. Of
  /// many series, it shows the largest and those with the worst backtest.
  [[nodiscard]] std::string plot(const Forecast& forecast, const TimeSeries& series = {}) const;

  /// An HTML page with those charts and the backtest.
  [[nodiscard]] std::string report(const Forecast& forecast) const;

 private:
  std::shared_ptr<const ForecasterState> state_;
};

}  // namespace randlearn
