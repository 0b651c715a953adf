#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "columns.h"
#include "methods/recurrent/layout.h"
#include "model/model_state.h"
#include "model/sequences/step_order.h"
#include "randlearn/randlearn.h"
#include "report/summaries.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

using VectorIn = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const double> span_of(const VectorIn& values) { return {values.data(), values.size()}; }

Matrix to_row(std::span<const double> values) {
  Matrix row(1, std::ssize(values));
  std::copy(values.begin(), values.end(), row.data());
  return row;
}

template <class T>
Matrix states(const Model& model, const Table& inputs, const Matrix& state, const Table& teacher,
              const Options& options, const nb::ndarray<T, nb::c_contig, nb::device::cpu>& out) {
  return run_states(model, inputs, std::span(out.data(), out.size()), {state, teacher}, options,
                    interruptible());
}

std::pair<Matrix, Matrix> outputs_and_state(const Model& model, const Table& inputs,
                                            const Matrix& state, const Table& teacher,
                                            const Options& options, bool verbose) {
  Run result = run(model, inputs, {state, teacher}, options, interruptible(verbose));
  return {std::move(result.outputs), std::move(result.state)};
}

nb::tuple diagnostics_and_plot(const Model& model, const Table& inputs, const Table& teacher,
                               const Options& options) {
  const Diagnostics found =
      without_gil([&] { return diagnose(model, inputs, teacher, options, interruptible()); });
  const nb::object fields = python::to_python(diagnostics_report(found));
  fields["components"] = found.components;
  return nb::make_tuple(fields, plot(found));
}

std::vector<Index> order_of_steps(const Table& steps, const Model* model) {
  return RowOrder(steps, model != nullptr ? step_times(state_of(*model), steps) : step_times(steps))
      .rows();
}

void bind_runs(nb::module_& module) {
  module.def("run", outputs_and_state, kWithoutGil);
  module.def("run_states", states<double>, "model"_a, "inputs"_a, "state"_a, "teacher"_a,
             "options"_a, "out"_a.noconvert(), kWithoutGil);
  module.def("run_states", states<float>, "model"_a, "inputs"_a, "state"_a, "teacher"_a,
             "options"_a, "out"_a.noconvert(), kWithoutGil);
  module.def("reservoir_weights", reservoir_weights);
  module.def("spike_times", spike_times, kWithoutGil);
  module.def("diagnose", diagnostics_and_plot);
  module.def("step_order", order_of_steps, "inputs"_a, "model"_a.none());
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

}  // namespace

void bind_reservoirs(nb::module_& module) {
  bind_runs(module);
  bind_stepper(module);
  module.def("narma10", generate_narma10);
  module.def("lorenz", generate_lorenz);
  module.def("mackey_glass", generate_mackey_glass);
  module.def("polynomial", generate_polynomial);
}

}  // namespace randlearn::python
