#include "randlearn/forecast.h"

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "fit/files/outputs.h"
#include "fit/files/reading.h"
#include "output.h"
#include "report.h"

namespace randlearn::cli {
namespace {

using Names = std::vector<std::string>;

// What the command was asked for, besides the options of the fit.
struct Request {
  DataFiles data;
  Names ids;
  std::string time;
  std::string future;
  std::string update;
  std::string steps;
  double level = 0.9;
  std::string output = "-";
  std::string picture;
  std::string page;
  std::string backtest;
  std::string saved;
};

// The first so many columns are ids.
void write_table(CsvWriter& out, const Table& table, std::size_t ids) {
  for (const Column& column : table.columns()) out.cell(column.name());
  out.end_row();
  for (Index row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns()) {
      if (!column.is_categorical()) {
        out.cell(column.number(row));
      } else if (&column < table.columns().data() + ids) {
        out.verbatim(column.levels()[column.code(row)]);
      } else if (const std::string& text = column.levels()[column.code(row)];
                 column.label_type() == LabelType::number && text.starts_with('-')) {
        out.cell(parse_number(text).value_or(NAN));
      } else {
        out.cell(text);
      }
    }
    out.end_row();
  }
  out.finish();
}

// It borrows the forecast's values.
Table table_of(const Forecast& forecast, bool many) {
  std::vector<Column> columns = forecast.keys.columns();
  std::vector<std::int32_t> codes(forecast.times.size());
  std::iota(codes.begin(), codes.end(), 0);
  if (!columns.back().is_categorical())
    columns.back() = Column::categories(columns.back().name(), std::move(codes), forecast.times);
  for (Index k = 0; k < forecast.values.cols(); ++k) {
    const std::string name =
        forecast.channels[k].empty() ? fmt::format("channel_{}", k + 1) : forecast.channels[k];
    const auto add = [&](const char* alone, const char* ending, const Matrix& values) {
      columns.push_back(Column::view(many ? alone : name + ending, values.data() + k, values.rows(),
                                     values.cols()));
    };
    add("forecast", "", forecast.values);
    add("lower", "_lower", forecast.lower);
    add("upper", "_upper", forecast.upper);
  }
  return Table(std::move(columns));
}

Report full_report(const ForecasterInfo& info, const Forecast& forecast) {
  Report report = forecaster_report(info);
  report["interval"] = forecast.level;
  for (Index col = 0; col < std::ssize(info.id_columns); ++col) {
    const Column& ids = forecast.keys[col];
    Report& list = report["ids"][ids.name()];
    for (Index row = 0; row < ids.rows(); ++row) list.push_back(ids.levels()[ids.code(row)]);
  }
  report["times"] = forecast.times;
  for (Index k = 0, own = 0; k < forecast.values.cols(); ++k, ++own) {
    while (info.channels[own] != forecast.channels[k]) ++own;  // past those that `future` holds
    Report& channel = report["channels"][own];
    for (Index row = 0; row < forecast.values.rows(); ++row) {
      channel["forecast"].push_back(forecast.values(row, k));
      channel["lower"].push_back(forecast.lower(row, k));
      channel["upper"].push_back(forecast.upper(row, k));
    }
  }
  return report;
}

// Only the file of the fit must have the columns that flags name.
Table read_rows(const Request& request, const std::string& path, const Names& ids,
                const Options& options) {
  if (path.empty()) return {};
  DataFiles data = request.data;
  ReadPlan plan = files::read_plan_of(data, options);
  if (path != data.paths[0]) data = {.paths = {path}};
  plan.keep_empty_rows = true;
  files::add_columns(plan.categorical, request.data.ignore);
  files::add_columns(plan.categorical, ids);
  if (!request.time.empty()) files::add_columns(plan.labels, {request.time});
  const Table all = files::read_whole(data, plan, terminal());
  return all.drop(files::column_names(all, data.ignore));
}

// The inputs that are known ahead are those that the `future` has.
TimeSeries series_in(const Table& rows, const Table& future, const Request& request) {
  SeriesColumns named{files::column_names(rows, request.ids),
                      request.time.empty() ? Names() : files::column_names(rows, {request.time}),
                      files::column_names(rows, request.data.target)};
  // A lone series has no use for the columns beside its target, so they are not kept.
  if (future.cols() > 0 || (named.ids.empty() && !named.targets.empty()))
    named.known_ahead = future.names();
  named.strict = false;
  return {rows, named};
}

}  // namespace

void forecast_command(Arguments& arguments) {
  Request request;
  DataFiles& data = request.data;
  std::string& path = data.paths.emplace_back();
  Options options;
  arguments.required(
      "DATA", path,
      "A data file with a row for each time, - for standard input, or a saved forecaster.");
  arguments.required("--horizon", request.steps, "The number of steps to forecast.");
  arguments.repeated("--id", request.ids,
                     "The column that tells the series of a long table apart. Repeatable.");
  arguments.number("--interval", request.level, real(0.01, 0.999),
                   "The share of true values that the intervals should hold.");
  arguments.repeated("--target", data.target,
                     "A column to forecast. Repeatable without --id. By default all numbers, or "
                     "with --id the column y.");
  arguments.optional("--time", request.time,
                     "The column of times, or a list such as year,month. By default they are found "
                     "by their names and values.");
  arguments.optional(
      "--future", request.future,
      "A file with the coming times, their ids, and the inputs that are known for them.");
  arguments.optional("--update", request.update,
                     "A file of later rows for a saved forecaster to take in.");
  arguments.settings(data, {"ignore"});
  arguments.optional("-o,--output", request.output, kOutputHelp);
  arguments.optional("--plot", request.picture, "An SVG file for a picture.");
  arguments.optional("--report", request.page, "An HTML file for the charts and the backtest.");
  arguments.optional("--backtest", request.backtest,
                     "A table for the backtest's forecasts of the first column.");
  arguments.optional("--save", request.saved, "A file for the fitted or updated forecaster.");
  const bool& json = arguments.json();
  arguments.options({"forecast"}, options, {"horizon"});
  arguments.reading(data, true);
  arguments.parse();

  const Index horizon = files::count_of("--horizon", request.steps, 1, 1e6);
  const std::string output = request.output == "-" ? "" : request.output;
  const bool loads = files::is_saved_file(path);
  // An update may replace the forecaster that it started from.
  files::check_outputs(
      {"-", output, request.picture, request.page, request.backtest, request.saved},
      {loads ? "" : path, request.future, request.update});
  files::check_outputs({output, request.picture, request.page, request.backtest}, data.paths);
  if (loads && (!data.target.empty() || !data.ignore.empty() || !request.time.empty() ||
                !request.ids.empty() ||
                std::ranges::any_of(std::array{"season", "gaps", "n_neurons", "random_state"},
                                    [&](const char* name) { return options.is_set(name); })))
    fail<UsageError>("{} is fitted already, so the flags of a fit do not apply", path);
  if (!loads && !request.update.empty())
    fail<UsageError>("--update needs a saved forecaster, and {} is none", path);
  CsvWriter out(request.output, loads ? request.future : path);

  std::optional<Forecaster> forecaster =
      loads ? std::optional(Forecaster::load(path)) : std::nullopt;
  const Names ids = forecaster ? forecaster->info().id_columns : request.ids;
  const Table future = read_rows(request, request.future, ids, options);
  if (!forecaster) {
    forecaster = Forecaster::fit(series_in(read_rows(request, path, ids, options), future, request),
                                 Options(options).set("horizon", horizon), terminal_progress());
  } else if (!request.update.empty()) {
    forecaster = forecaster->update(read_rows(request, request.update, ids, options), options);
  }
  const ForecasterInfo& info = forecaster->info();
  const Forecast forecast = forecaster->forecast(horizon, request.level, future, options);
  if (!request.picture.empty()) write_file(request.picture, forecaster->plot(forecast));
  if (!request.page.empty()) write_file(request.page, forecaster->report(forecast));
  if (!request.backtest.empty()) {
    CsvWriter runs(request.backtest, loads ? request.future : path);
    write_table(runs, forecaster->backtest().forecasts, info.id_columns.size());
  }
  warn(info.warnings);
  warn(forecast.warnings);
  if (!json || !output.empty())
    write_table(out, table_of(forecast, !info.id_columns.empty()), info.id_columns.size());
  // Last, so that an update which fails can be run again.
  if (!request.saved.empty()) forecaster->save(request.saved);
  if (json) return print(full_report(info, forecast), true);
  std::fputs(printed(forecaster_report(info), false).c_str(), output.empty() ? stderr : stdout);
}

}  // namespace randlearn::cli
