#include <fmt/core.h>

#include "data/split.h"
#include "features/reservoir/echo.h"
#include "features/reservoir/spectral.h"
#include "features/reservoir/sweep.h"
#include "linalg/blas.h"
#include "model/sequences/run.h"
#include "random/stream.h"
#include "readout/matrix_problem.h"
#include "readout/ridge.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

constexpr Index kMostSteps = 10000;
constexpr Index kMostWashout = 5000;

const Wiring* wiring_of(const Reservoir& reservoir) {
  const auto* echo = dynamic_cast<const EchoReservoir*>(&reservoir);
  return echo != nullptr ? &echo->wiring() : nullptr;
}

// Each stage is driven by those before it, so the conditions concern the links within stages.
EchoConditions conditions_of(const Wiring& wiring) {
  SparseSquare within;
  for (const Wiring::Stage& stage : wiring.stages) {
    const Index first = std::ssize(within);
    for (auto links : std::span(wiring.links).subspan(first, stage.count)) {
      std::erase_if(links, [&](const Wiring::Link& link) {
        return link.node < first || link.node >= first + stage.count;
      });
      within.push_back(std::move(links));
    }
  }
  EchoConditions found{spectral_radius(within), spectral_radius(within, wiring.stages[0].leak),
                       spectral_norm(within), 0, scaled_norm(within)};
  for (auto& links : within) {
    for (Wiring::Link& link : links) link.weight = std::abs(link.weight);
  }
  found.absolute_radius = spectral_radius(within);
  found.verdict = found.leaky_radius < 1 ? "possible" : "unstable at rest";
  if (std::min(found.scaled_norm, found.absolute_radius) < 1) found.verdict = "guaranteed";
  return found;
}

// Independent, uniform and of variance 1, like standardised inputs.
double random_drive(Index step, Index drive) {
  return Stream(0, Purpose::generator, step, drive % 1024).uniform(-1, 1) * std::sqrt(3);
}

// The units' outputs from step `first` on, with the first `driven` drives random and the others 0.
Array<double> random_states(Context& context, const Reservoir& reservoir, Index driven, Index first,
                            Index count) {
  Array<double> states(count, reservoir.units());
  Sweep sweep(context, reservoir, {{0, first, first + count}}, [&](const Step& step) {
    for (Index k = 0; k < driven; ++k) step.drives[k] = random_drive(step.row, k);
  });
  sweep.finish("running", [&](const Step& step, Index /*position*/) {
    std::copy_n(step.outputs, states.cols, states.row(step.row - first));
  });
  return states;
}

// Jaeger's measure, on steps that the readouts have not seen.
double memory_capacity(Context& context, const Reservoir& reservoir) {
  constexpr Index kTested = 2000;
  const Index delays = std::min<Index>(2 * reservoir.units() + 10, 1000);
  const Index trained = std::clamp<Index>(8 * reservoir.units(), 4000, 2 * kMostSteps);
  const Array<double> states = random_states(context, reservoir, 1, 2 * delays, trained + kTested);
  std::vector<double> inputs(2 * delays + states.rows);
  for (Index step = 0; step < std::ssize(inputs); ++step) inputs[step] = random_drive(step, 0);
  const auto past = [&](Index row, Index k) { return inputs[2 * delays + row - k - 1]; };
  Matrix targets(trained, delays);
  for (Index row = 0; row < trained; ++row) {
    for (Index k = 0; k < delays; ++k) targets(row, k) = past(row, k);
  }
  const MatrixProblem problem(states.row_range(0, trained), std::move(targets),
                              std::vector<double>(delays, 1), {});
  const double penalty = 1e-13 * static_cast<double>(trained) * problem.facts().magnitude + 1e-200;
  const Readout readout =
      fit_ridge(context, problem, {.penalty = penalty, .loo_rows = 0, .skip_float32 = true});
  const Array<double> recalled(delays, kTested);
  linalg::multiply_nt<double>(view_of(readout.coefficients), states.row_range(trained, kTested),
                              recalled);
  double capacity = 0;
  for (Index k = 0; k < delays; ++k) {
    double error = 0;
    double total = 0;
    for (Index i = 0; i < kTested; ++i) {
      error += std::pow(recalled(k, i) + readout.intercepts[k] - past(trained + i, k), 2);
      total += std::pow(past(trained + i, k), 2);
    }
    capacity += std::max(0.0, 1 - error / total);
  }
  return capacity;
}

Matrix states_on(const Model& model, const Table& inputs, const Table& teacher,
                 const Options& options) {
  if (recurrence_of(state_of(model)).trees) return model.features(inputs, options);
  const Table steps = with_steps(inputs, false, teacher.rows());
  Groups groups = *steps.groups();
  const Index rows = std::min(steps.rows(), kMostSteps);
  std::erase_if(groups.starts, [&](Index start) { return start >= rows; });
  groups.starts.push_back(rows);
  Matrix states(rows, model.info().neurons);
  run_states(model, row_range(steps, 0, rows).with_groups({groups.starts}),
             std::span(states.data(), rows * states.cols()),
             {.teacher = teacher.rows() == steps.rows() ? row_range(teacher, 0, rows) : teacher},
             options);
  const Index washout =
      groups.count() == 1 ? std::min(model.info().report.washout.value_or(0), rows / 2) : 0;
  return matrix_of(view_of(states).row_range(washout, rows - washout));
}

void find_components(Context& context, In<double> states, Diagnostics& found) {
  const auto backend = make_backend<double>(context);
  const MatrixProblem problem(states, Matrix(states.rows, 0), {}, {});
  const Summary summary(*problem.design(*backend, {}));
  const View<double> scatter = summary.sums().corner(states.cols, states.cols);
  double total = 0;
  for (Index j = 0; j < states.cols; ++j) total += scatter(j, j);
  if (!(total > 1e-24 * problem.facts().magnitude * static_cast<double>(states.rows))) return;
  for (Index i = 0; i < states.cols; ++i) {
    for (Index j = 0; j <= i; ++j) scatter(i, j) /= total;
  }
  const linalg::Eigen<double> eigen = linalg::eigen<double>(context, scatter);
  found.components = Matrix(std::min<Index>(10, states.cols), states.cols);
  for (Index i = 0; i < states.cols; ++i) {
    found.variance_shares.push_back(std::max(0.0, eigen.values[states.cols - 1 - i]));
    if (i < found.components.rows())
      std::copy_n(eigen.vectors.row(states.cols - 1 - i), states.cols,
                  found.components.row(i).data());
  }
  found.effective_dimension =
      1 / dot(found.variance_shares.data(), found.variance_shares.data(), states.cols);
}

}  // namespace

std::map<std::string, Matrix> reservoir_weights(const Model& model) {
  const Recurrence& recurrence = recurrence_of(state_of(model));
  const Wiring* wiring = wiring_of(*recurrence.reservoir);
  if (wiring == nullptr) return recurrence.reservoir->tensors();
  return {{"recurrent_weights", dense_weights(*wiring, 0, wiring->units())},
          {"input_weights", dense_weights(*wiring, wiring->units(), recurrence.inputs())},
          {"feedback_weights",
           dense_weights(*wiring, wiring->units() + recurrence.inputs(), recurrence.fed())},
          {"biases", matrix_of(view_of(wiring->biases))}};
}

Diagnostics diagnose(const Model& model, const Table& inputs, const Table& teacher,
                     const Options& options, const Monitor& monitor) {
  const Reservoir& reservoir = *recurrence_of(state_of(model)).reservoir;
  Context context(options, monitor);
  const auto session = make_backend<double>(context);
  Diagnostics found;
  if (reservoir.rounding() > 0) {
    found.conditions = conditions_of(*wiring_of(reservoir));
    const Settling settling =
        measure_settling(reservoir, kMostWashout, [&](Index step, double* drives) {
          for (Index k = 0; k < reservoir.drives(); ++k) drives[k] = random_drive(step, k);
        });
    if (settling.overlap > 0) found.washout = settling.washout;
  }
  if (reservoir.drives() > 0) found.memory_capacity = memory_capacity(context, reservoir);
  if (inputs.rows() > 0 || teacher.rows() > 0) {
    const Matrix states = states_on(model, inputs, teacher, options);
    find_components(context, view_of(states), found);
  } else {
    find_components(
        context,
        random_states(context, reservoir, reservoir.drives(), found.washout.value_or(100), 3000),
        found);
  }
  return found;
}

}  // namespace randlearn
