#include "randlearn/forecast.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "data/series.h"
#include "input.h"
#include "output.h"
#include "report.h"
#include "values.h"

namespace randlearn::cli {
namespace {

void write_forecast(CsvWriter& out, const ForecasterInfo& info, const Forecast& forecast) {
  out.cell(info.time_column.empty() ? "step" : info.time_column);
  for (std::size_t k = 0; k < info.channels.size(); ++k) {
    const std::string name =
        info.channels[k].empty() ? fmt::format("channel_{}", k + 1) : info.channels[k];
    for (const char* end : {"", "_lower", "_upper"}) out.cell(name + end);
  }
  out.end_row();
  for (Index step = 0; step < forecast.values.rows(); ++step) {
    out.cell(forecast.times[step]);
    for (Index k = 0; k < forecast.values.cols(); ++k) {
      for (const Matrix* values : {&forecast.values, &forecast.lower, &forecast.upper})
        out.cell((*values)(step, k));
    }
    out.end_row();
  }
  out.finish();
}

Report full_report(const ForecasterInfo& info, const Forecast& forecast) {
  Report report = forecaster_report(info);
  report["interval"] = forecast.level;
  report["times"] = forecast.times;
  for (Index k = 0; k < forecast.values.cols(); ++k) {
    Report& channel = report["channels"][k];
    for (Index step = 0; step < forecast.values.rows(); ++step) {
      channel["forecast"].push_back(forecast.values(step, k));
      channel["lower"].push_back(forecast.lower(step, k));
      channel["upper"].push_back(forecast.upper(step, k));
    }
  }
  return report;
}

class ForecastJob {
 public:
  explicit ForecastJob(Arguments& arguments) : flags_(arguments, true) {
    arguments.required(
        "DATA", path_,
        "A data file with a row for each time, - for standard input, or\na saved forecaster.");
    arguments.required("--horizon", horizon_, "The number of steps to forecast.");
    arguments.optional("--interval", level_,
                       "The share of true values that the intervals should hold.");
    arguments.repeated("--target", targets_,
                       "A column to forecast. Repeatable. By default all numbers.");
    arguments.optional("--time", time_,
                       "The column of times, or a list such as year,month. By default\nthey are "
                       "found by their names and values.");
    arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.optional("--plot", plot_, "An SVG file for a picture.");
    arguments.optional("--save", save_, "A file for the fitted forecaster.");
    declare_json(arguments, json_);
    declare_options(arguments, {"forecast"}, options_, {"horizon"});
  }

  void run() {
    const Index horizon = count_of("--horizon", horizon_, 1, 1e6);
    const double level = number_of("--interval", level_, 0.01, 0.999);
    for (const std::string& output : {output_, plot_, save_}) refuse_overwriting(output, {path_});
    if (plot_ == "-" || save_ == "-" || is_same_file(plot_, save_) ||
        is_same_file(output_, plot_) || is_same_file(output_, save_))
      fail<UsageError>("-o, --plot and --save each need a file of their own");
    // So that a bad path shows before the work.
    CsvWriter out(output_);
    std::optional<OutputFile> plot;
    std::optional<OutputFile> saved;
    if (!plot_.empty()) plot.emplace(plot_);
    if (!save_.empty()) saved.emplace(save_);

    const bool loads = is_model_file(path_);
    if (loads) refuse_fitting_flags();
    const TimeSeries series = loads ? TimeSeries() : read_series();
    const Forecaster forecaster =
        loads ? Forecaster::load(path_)
              : Forecaster::fit(series, options_.set("horizon", horizon), terminal_progress());
    const ForecasterInfo& info = forecaster.info();
    const Forecast forecast = forecaster.forecast(horizon, level);
    if (saved) {
      saved->write(forecaster.to_bytes());
      saved->commit();
    }
    if (plot) {
      plot->write(forecaster.plot(forecast, series));
      plot->commit();
    }
    warn(info.warnings);
    if (!json_ || output_ != "-") write_forecast(out, info, forecast);
    if (json_) return print(full_report(info, forecast), true);
    const std::string summary = printed(forecaster_report(info), false);
    std::fputs(summary.c_str(), output_ == "-" ? stderr : stdout);
  }

 private:
  void refuse_fitting_flags() const {
    if (!targets_.empty() || !ignored_.empty() || !time_.empty() || options_.is_set("season") ||
        options_.is_set("n_neurons") || options_.is_set("random_state")) {
      fail<UsageError>("{} is fitted already, so the flags of a fit do not apply", path_);
    }
  }

  [[nodiscard]] TimeSeries read_series() const {
    ReadPlan plan = flags_.plan(options_);
    plan.keep_empty_rows = true;
    add_columns(plan.categorical, ignored_);
    if (!time_.empty()) add_columns(plan.labels, {time_});
    const Table whole = flags_.read(path_, plan);
    const Table table = whole.drop(column_names(whole, ignored_));
    if (targets_.empty() && time_.empty()) return table;
    const std::vector<std::string> targets = column_names(whole, targets_);
    const std::vector<std::string> named =
        time_.empty() ? std::vector<std::string>() : column_names(whole, {time_});
    const auto [times, others] = split_times(table.drop(targets).drop(named), targets.empty());
    return {named.empty() ? times : table.select(named),
            targets.empty() ? others : table.select(targets)};
  }

  std::string path_;
  std::string horizon_;
  std::string level_ = "0.9";
  std::vector<std::string> targets_;
  std::string time_;
  std::vector<std::string> ignored_;
  std::string output_ = "-";
  std::string plot_;
  std::string save_;
  ReadFlags flags_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command forecast_command() {
  return command_of<ForecastJob>("forecast",
                                 "Continue a time series, with intervals and a backtest.");
}

}  // namespace randlearn::cli
