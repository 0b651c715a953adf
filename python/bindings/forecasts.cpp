#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "columns.h"
#include "randlearn/forecast.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

using Texts = std::vector<std::string>;

// For each column its name, its numbers or codes, its levels and their type, and for dates a zone.
nb::list columns_of(const Table& table) {
  nb::list columns;
  for (const Column& column : table.columns()) {
    const bool coded = column.is_categorical();
    Matrix values(1, column.rows());
    for (Index row = 0; row < column.rows(); ++row)
      values(0, row) = coded ? column.code(row) : column.number(row);
    columns.append(nb::make_tuple(
        column.name(), std::move(values), coded ? nb::cast(column.levels()) : nb::none(),
        coded ? column.label_type() : LabelType::number,
        column.reading() == Reading::seconds ? nb::cast(column.notation().zone) : nb::none()));
  }
  return columns;
}

Forecaster fit_forecaster(const Table& rows, Texts ids, Texts times, Texts targets,
                          std::optional<Texts> known_ahead, const Options& options, bool verbose) {
  return Forecaster::fit(
      {rows, {std::move(ids), std::move(times), std::move(targets), std::move(known_ahead)}},
      options, interruptible(verbose));
}

nb::dict fields_of(const Forecaster& forecaster) {
  const ForecasterInfo& info = forecaster.info();
  nb::dict backtest;
  backtest["origins"] = info.backtest.origins;
  backtest["horizon"] = info.backtest.horizon;
  backtest["mae"] = info.backtest.error;
  backtest["standard_error"] = info.backtest.standard_error;
  backtest["naive_mae"] = info.backtest.naive_error;
  backtest["seasonal_naive_mae"] = info.backtest.seasonal_naive_error;
  backtest["mase"] = info.backtest.mase;
  backtest["seasonal_naive_mase"] = info.backtest.seasonal_naive_mase;
  nb::dict inputs;
  inputs["fixed"] = info.fixed_inputs;
  inputs["past"] = info.past_inputs;
  inputs["known_ahead"] = info.known_ahead;
  nb::dict fields;
  fields["channels"] = info.channels;
  fields["time_column"] = info.time_column;
  fields["id_columns"] = info.id_columns;
  fields["series"] = info.series;
  fields["rows"] = info.rows;
  fields["season"] = info.season;
  fields["seasons"] = info.seasons;
  fields["inputs"] = inputs;
  fields["members"] = info.members;
  fields["backtest"] = backtest;
  fields["warnings"] = to_python(info.warnings);
  fields["options"] = info.options;
  return fields;
}

}  // namespace

void bind_forecasts(nb::module_& module) {
  nb::class_<Forecast>(module, "Forecast")
      .def_ro("channels", &Forecast::channels)
      .def_ro("warnings", &Forecast::warnings)
      .def("arrays",
           [](const Forecast& made) { return nb::make_tuple(made.values, made.lower, made.upper); })
      .def("keys", [](const Forecast& made) { return columns_of(made.keys); });
  bind_saved<Forecaster>(module, "Forecaster")
      .def_static("fit", fit_forecaster, "rows"_a, "ids"_a, "times"_a, "targets"_a,
                  "known_ahead"_a.none(), "options"_a, "verbose"_a, kWithoutGil)
      .def("info", fields_of)
      .def("forecast", &Forecaster::forecast, kWithoutGil)
      .def("next_rows", [](const Forecaster& forecaster, Index horizon,
                           bool spelt) { return columns_of(forecaster.next_rows(horizon, spelt)); })
      .def("update", &Forecaster::update, kWithoutGil)
      .def("backtest",
           [](const Forecaster& forecaster, Index channel) {
             const BacktestTables tables = forecaster.backtest(channel, false);
             return std::vector{columns_of(tables.forecasts), columns_of(tables.by_series),
                                columns_of(tables.by_step)};
           })
      .def("plot",
           [](const Forecaster& forecaster, const Forecast& made, const Table& series) {
             return forecaster.plot(made, series.cols() > 0 ? TimeSeries(series) : TimeSeries());
           })
      .def("report", &Forecaster::report);
}

}  // namespace randlearn::python
