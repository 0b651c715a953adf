#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "columns.h"
#include "methods/recurrent/layout.h"
#include "model/model_state.h"
#include "model/sequences/step_order.h"
#include "randlearn/randlearn.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

using VectorIn = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const double> span_of(const VectorIn& values) { return {values.data(), values.size()}; }

nb::object to_row(std::span<const double> values) {
  Matrix row(1, std::ssize(values));
  std::copy(values.begin(), values.end(), row.data());
  return to_array(std::move(row));
}

template <class T>
nb::object states(const Model& model, const Columns& inputs, const MatrixIn& state,
                  const Columns& teacher, const nb::dict& values,
                  const nb::ndarray<T, nb::c_contig, nb::device::cpu>& out) {
  const Options options = to_options(values);
  return to_array(without_gil([&] {
    return run_states(model, inputs.table(), std::span(out.data(), out.size()),
                      {to_matrix(state), teacher.table()}, options, interruptible(false));
  }));
}

nb::dict to_python(const Diagnostics& found) {
  nb::dict fields;
  if (const auto& conditions = found.conditions) {
    fields["spectral_radius"] = conditions->spectral_radius;
    fields["leaky_radius"] = conditions->leaky_radius;
    fields["spectral_norm"] = conditions->spectral_norm;
    fields["absolute_radius"] = conditions->absolute_radius;
    fields["scaled_norm"] = conditions->scaled_norm;
    fields["echo_states"] = conditions->verdict;
  }
  fields["suggested_washout"] = found.washout;
  fields["memory_capacity"] = found.memory_capacity;
  fields["effective_dimension"] = found.effective_dimension;
  fields["variance_shares"] = found.variance_shares;
  fields["components"] = to_array(found.components);
  return fields;
}

nb::dict to_python(const ForecasterInfo& info) {
  nb::dict backtest;
  backtest["origins"] = info.backtest.origins;
  backtest["horizon"] = info.backtest.horizon;
  backtest["mae"] = info.backtest.error;
  backtest["standard_error"] = info.backtest.standard_error;
  backtest["naive_mae"] = info.backtest.naive_error;
  backtest["seasonal_naive_mae"] = info.backtest.seasonal_naive_error;
  nb::dict fields;
  fields["channels"] = info.channels;
  fields["time_column"] = info.time_column;
  fields["season"] = info.season;
  fields["members"] = info.members;
  fields["naive_shares"] = info.naive_shares;
  fields["backtest"] = backtest;
  fields["warnings"] = info.warnings;
  fields["options"] = python::to_python(info.options);
  return fields;
}

void bind_runs(nb::module_& module) {
  module.def("run", [](const Model& model, const Columns& inputs, const MatrixIn& state,
                       const Columns& teacher, const nb::dict& values) {
    const Options options = to_options(values);
    Run result = without_gil([&] {
      return run(model, inputs.table(), {to_matrix(state), teacher.table()}, options,
                 interruptible(false));
    });
    return nb::make_tuple(to_array(std::move(result.outputs)), to_array(std::move(result.state)));
  });
  module.def("run_states", states<double>, "model"_a, "inputs"_a, "state"_a, "teacher"_a,
             "options"_a, "out"_a.noconvert());
  module.def("run_states", states<float>, "model"_a, "inputs"_a, "state"_a, "teacher"_a,
             "options"_a, "out"_a.noconvert());
  module.def("reservoir_weights", [](const Model& model) {
    nb::dict weights;
    for (auto& [name, matrix] : reservoir_weights(model))
      weights[name.c_str()] = to_array(std::move(matrix));
    return weights;
  });
  module.def("spike_times", [](const Model& model, const Columns& inputs) {
    return to_array(without_gil([&] { return spike_times(model, inputs.table()); }));
  });
  module.def("diagnose", [](const Model& model, const Columns& inputs, const Columns& teacher,
                            const nb::dict& values) {
    const Options options = to_options(values);
    const Diagnostics found = without_gil([&] {
      return diagnose(model, inputs.table(), teacher.table(), options, interruptible(false));
    });
    return nb::make_tuple(to_python(found), plot(found));
  });
  module.def(
      "step_order",
      [](const Columns& inputs, const Model* model) {
        const Table steps = inputs.table();
        return RowOrder(steps,
                        model != nullptr ? step_times(state_of(*model), steps) : step_times(steps))
            .rows();
      },
      "inputs"_a, "model"_a.none());
  module.def("refuse_steps_as_channels",
             [](const Data& data) { refuse_steps_as_channels(data.inputs.table()); });
  module.def("parse_trees",
             [](const std::vector<std::string>& texts) { return Columns(parse_trees(texts)); });
}

// It keeps the GIL, which so guards its state.
void bind_stepper(nb::module_& module) {
  nb::class_<Stepper>(module, "Stepper")
      .def("__init__",
           [](Stepper* stepper, const Model& model, const VectorIn& state, bool online,
              double forgetting, double alpha) {
             new (stepper)
                 Stepper(model, span_of(state),
                         online ? std::optional(OnlineOptions{forgetting, alpha}) : std::nullopt);
           })
      .def("step",
           [](Stepper& stepper, const VectorIn& row) { return to_row(stepper.step(span_of(row))); })
      .def("teach",
           [](Stepper& stepper, const VectorIn& outputs) { stepper.teach(span_of(outputs)); })
      .def("learn",
           [](Stepper& stepper, const VectorIn& outputs) { stepper.learn(span_of(outputs)); })
      .def("state", [](const Stepper& stepper) { return to_row(stepper.state()); })
      .def("model", &Stepper::model);
}

void bind_forecaster(nb::module_& module) {
  bind_saved<Forecaster>(module, "Forecaster")
      .def_static("fit",
                  [](const Columns& series, const nb::dict& values, bool verbose) {
                    const Options options = to_options(values);
                    return without_gil([&] {
                      return Forecaster::fit(series.table(), options, interruptible(verbose));
                    });
                  })
      .def("info", [](const Forecaster& forecaster) { return to_python(forecaster.info()); })
      .def("forecast",
           [](const Forecaster& forecaster, Index horizon, double level) {
             Forecast result = without_gil([&] { return forecaster.forecast(horizon, level); });
             return nb::make_tuple(result.times, to_array(std::move(result.values)),
                                   to_array(std::move(result.lower)),
                                   to_array(std::move(result.upper)));
           })
      .def("plot",
           [](const Forecaster& forecaster, Index horizon, double level, const Columns& series) {
             return forecaster.plot(forecaster.forecast(horizon, level), series.table());
           });
}

nb::object values_of(const Table& table) {
  Matrix values(table.rows(), table.cols());
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index col = 0; col < table.cols(); ++col) values(row, col) = table[col].number(row);
  }
  return to_array(std::move(values));
}

void bind_generators(nb::module_& module) {
  using Seed = std::uint64_t;
  module.def("narma10",
             [](Index rows, Seed seed) { return values_of(generate_narma10(rows, seed)); });
  module.def("lorenz",
             [](Index rows, Seed seed) { return values_of(generate_lorenz(rows, seed)); });
  module.def("mackey_glass", [](Index rows, Seed seed, Index delay) {
    return values_of(generate_mackey_glass(rows, seed, delay));
  });
  module.def("polynomial", [](Index rows, Seed seed, Index degree, Index delay) {
    return values_of(generate_polynomial(rows, seed, degree, delay));
  });
}

}  // namespace

void bind_reservoirs(nb::module_& module) {
  bind_runs(module);
  bind_stepper(module);
  bind_forecaster(module);
  bind_generators(module);
}

}  // namespace randlearn::python
