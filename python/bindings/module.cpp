#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "columns.h"
#include "core/file.h"
#include "core/option_table.h"
#include "data/sparse.h"
#include "data/stray_rows.h"
#include "model/envelope.h"
#include "randlearn/randlearn.h"
#include "readout/nnls.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code(), text_of(error.what())).ptr());
  } catch (const DataError& error) {
    PyErr_SetObject(PyExc_ValueError, text_of(error.what()).ptr());
  } catch (const UsageError& error) {
    PyErr_SetObject(PyExc_ValueError, text_of(error.what()).ptr());
  }
}

// The rows to keep and the notes on the others, or nothing if all are data.
nb::object stray_rows(const Columns& inputs, const Columns& targets) {
  std::vector<Column> columns = inputs.all();
  columns.insert(columns.end(), targets.all().begin(), targets.all().end());
  const auto is_other_length = [&](const Column& column) {
    return column.rows() != columns[0].rows();
  };
  if (inputs.all().empty() || inputs.all()[0].is_series() || SparseLayout::of(inputs.all()) ||
      std::any_of(columns.begin(), columns.end(), is_other_length))
    return nb::none();
  const std::vector<StrayRow> strays = find_stray_rows(columns);
  if (strays.empty()) return nb::none();
  return nb::make_tuple(rows_without(strays, columns[0].rows()),
                        stray_notes(strays, "row", [](Index row) { return row; }));
}

void bind_model(nb::module_& module) {
  bind_saved<Model>(module, "Model")
      .def("info", [](const Model& model) { return to_python(model.info()); })
      .def("coefficients", &Model::coefficients)
      .def("intercepts", &Model::intercepts)
      .def("check_inputs",
           [](const Model& model, const Table& inputs) {
             return to_python(model.check_inputs(inputs));
           })
      .def("decimal",
           [](const Model& model, std::size_t input) {
             const char mark = model.info().inputs.at(input).notation.decimal;
             return std::string(mark != 0 ? 1 : 0, mark);
           })
      .def(
          "predict",
          [](const Model& model, const Table& inputs, const Table& exposure, const Options& options,
             bool verbose) {
            return model.predict(inputs, options, interruptible(verbose), exposure);
          },
          kWithoutGil)
      .def(
          "features",
          [](const Model& model, const Table& inputs, const Options& options, bool verbose) {
            return model.features(inputs, options, interruptible(verbose));
          },
          kWithoutGil)
      .def("classify", &Model::classify)
      .def("probabilities", &Model::probabilities);
}

std::pair<Matrix, Matrix> bounds(const Model& model, const Table& inputs, const Table& exposure,
                                 double level, const Options& options, bool verbose) {
  Intervals found =
      predict_interval(model, inputs, level, options, interruptible(verbose), exposure);
  return {std::move(found.lower), std::move(found.upper)};
}

std::vector<double> shares(const Model& model, const Table& inputs, const Options& options,
                           bool verbose) {
  return importances(model, inputs, options, interruptible(verbose));
}

std::vector<Matrix> shapley_values(const Model& model, const Table& inputs, const Table& background,
                                   const Table& exposure, const Options& options, bool verbose) {
  return explain(model, inputs, {background, exposure}, options, interruptible(verbose));
}

nb::tuple errors_on(const Model& model, const Dataset& rows, const Options& options, bool verbose) {
  std::vector<std::string> warnings;
  const auto found = without_gil(
      [&] { return evaluate(model, rows, options, interruptible(verbose), &warnings); });
  return nb::make_tuple(found, to_python(warnings));
}

// So that tests can hold the solver and the constructors to their references.
void bind_for_tests(nb::module_& module) {
  module.def("nnls", [](Matrix columns) {
    Context context;
    TallProblem problem(columns.rows() - 1);
    problem.add(context, view_of(columns));
    return problem.solve_non_negative(context);
  });
  module.def("defaults", [](const std::string& method) {
    const Options options{{"method", method}};
    nb::dict defaults;
    for (const KnownOption& spec : option_table()) {
      if (spec.applies_to(method)) {
        defaults[nb::str(spec.name.data(), spec.name.size())] = to_python(options[spec.name]);
      }
    }
    return defaults;
  });
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.attr("version") = version();
  nb::enum_<LabelType>(module, "LabelType")
      .value("text", LabelType::text)
      .value("number", LabelType::number)
      .value("boolean", LabelType::boolean);
  nb::enum_<Reading>(module, "Reading")
      .value("automatic", Reading::automatic)
      .value("seconds", Reading::seconds);
  nb::class_<Columns>(module, "Columns")
      .def(nb::init<>())
      .def("add_numbers", &Columns::add_numbers<double>, "array"_a.noconvert(), "names"_a)
      .def("add_numbers", &Columns::add_numbers<float>, "array"_a.noconvert(), "names"_a)
      .def("add_sparse", &Columns::add_sparse<double>, "values"_a.noconvert(), "columns"_a,
           "starts"_a, "cols"_a)
      .def("add_sparse", &Columns::add_sparse<float>, "values"_a.noconvert(), "columns"_a,
           "starts"_a, "cols"_a)
      .def("add_categories", &Columns::add_categories)
      .def("add_texts", &Columns::add_texts, "name"_a, "codes"_a, "levels"_a, "numbers"_a,
           "decimal"_a = "")
      .def("add_series", &Columns::add_series)
      .def("as_cases", &Columns::as_cases)
      .def("read_as", &Columns::read_as)
      .def("set_zone", &Columns::set_zone)
      .def("warnings", &Columns::warnings)
      .def("set_lengths", &Columns::set_lengths)
      .def("rows", [](const Columns& columns) { return columns.table().rows(); });
  module.def("stray_rows", stray_rows);
  bind_model(module);
  bind_fits(module);
  bind_files(module);
  bind_export(module);
  module.def("predict_interval", bounds, kWithoutGil);
  module.def("importances", shares, kWithoutGil);
  module.def("explain", shapley_values, kWithoutGil);
  module.def("stretch_shares", stretch_shares, kWithoutGil);
  module.def("evaluate", errors_on);
  bind_projections(module);
  bind_for_tests(module);
  bind_reservoirs(module);
  bind_forecasts(module);
  module.def("write_file", [](const nb::bytes& path, const std::string& text) {
    write_file(path.c_str(), text);
  });
  module.def("options", [] {
    nb::list options;
    for (const OptionInfo& option : describe_options()) {
      options.append(nb::make_tuple(option.name, option.flag, to_python(option.default_value),
                                    option.accepts, option.help));
    }
    return options;
  });
}

}  // namespace
}  // namespace randlearn::python

NB_MODULE(_core, module) { randlearn::python::bind(module); }
