#include "randlearn/forecast.h"

#include "command.h"
#include "core/fail.h"
#include "data/series.h"
#include "fit/files/outputs.h"
#include "fit/files/reading.h"
#include "output.h"
#include "report.h"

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

TimeSeries read_series(const DataFiles& data, const std::string& time, const Options& options) {
  ReadPlan plan = files::read_plan_of(data, options);
  plan.keep_empty_rows = true;
  files::add_columns(plan.categorical, data.ignore);
  if (!time.empty()) files::add_columns(plan.labels, {time});
  const Table all = files::read_whole(data, plan, terminal());
  const Table table = all.drop(files::column_names(all, data.ignore));
  if (data.target.empty() && time.empty()) return table;
  const std::vector<std::string> targets = files::column_names(all, data.target);
  const std::vector<std::string> named =
      time.empty() ? std::vector<std::string>() : files::column_names(all, {time});
  const auto [times, others] = split_times(table.drop(targets).drop(named), targets.empty());
  return {named.empty() ? times : table.select(named),
          targets.empty() ? others : table.select(targets)};
}

}  // namespace

void forecast_command(Arguments& arguments) {
  DataFiles data;
  std::string& path = data.paths.emplace_back();
  std::string steps;
  double level = 0.9;
  std::string time;
  std::string output = "-";
  std::string picture;
  std::string saved;
  Options options;
  arguments.required(
      "DATA", path,
      "A data file with a row for each time, - for standard input, or a saved forecaster.");
  arguments.required("--horizon", steps, "The number of steps to forecast.");
  arguments.number("--interval", level, real(0.01, 0.999),
                   "The share of true values that the intervals should hold.");
  arguments.repeated("--target", data.target,
                     "A column to forecast. Repeatable. By default all numbers.");
  arguments.optional("--time", time,
                     "The column of times, or a list such as year,month. By default they are found "
                     "by their names and values.");
  arguments.settings(data, {"ignore"});
  arguments.optional("-o,--output", output, "The CSV file to write, or - for standard output.");
  arguments.optional("--plot", picture, "An SVG file for a picture.");
  arguments.optional("--save", saved, "A file for the fitted forecaster.");
  const bool& json = arguments.json();
  arguments.options({"forecast"}, options, {"horizon"});
  arguments.reading(data, true);
  arguments.parse();

  const Index horizon = files::count_of("--horizon", steps, 1, 1e6);
  files::check_outputs({"-", output == "-" ? "" : output, picture, saved}, data.paths);
  CsvWriter out(output);
  const bool loads = files::is_saved_file(path);
  if (loads &&
      (!data.target.empty() || !data.ignore.empty() || !time.empty() || options.is_set("season") ||
       options.is_set("n_neurons") || options.is_set("random_state")))
    fail<UsageError>("{} is fitted already, so the flags of a fit do not apply", path);
  const TimeSeries series = loads ? TimeSeries() : read_series(data, time, options);
  const Forecaster forecaster =
      loads ? Forecaster::load(path)
            : Forecaster::fit(series, options.set("horizon", horizon), terminal_progress());
  const ForecasterInfo& info = forecaster.info();
  const Forecast forecast = forecaster.forecast(horizon, level);
  if (!saved.empty()) forecaster.save(saved);
  if (!picture.empty()) write_file(picture, forecaster.plot(forecast, series));
  warn(info.warnings);
  if (!json || output != "-") write_forecast(out, info, forecast);
  if (json) return print(full_report(info, forecast), true);
  std::fputs(printed(forecaster_report(info), false).c_str(), output == "-" ? stderr : stdout);
}

}  // namespace randlearn::cli
