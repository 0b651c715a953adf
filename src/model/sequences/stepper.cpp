#include <limits>

#include "core/fail.h"
#include "data/targets.h"
#include "model/sequences/run.h"
#include "model/sequences/step_order.h"
#include "readout/online.h"

namespace randlearn {

struct Stepper::Parts {
  explicit Parts(Model source)
      : model(std::move(source)),
        recurrence(recurrence_of(state_of(model), true)),
        engine(recurrence.reservoir->start(false)),
        coefficients(model.coefficients()),
        intercepts(model.intercepts()),
        drives(recurrence.reservoir->drives()),
        features(recurrence.step_features() + 1, 1),
        sums(intercepts.size()),
        outputs(intercepts.size()),
        floors(state_of(model).floors),
        shown(intercepts.size()),
        fed(recurrence.fed()) {}

  void check_outputs(std::span<const double> truth) const {
    if (!open) fail<UsageError>("there is no new step for these true outputs to belong to");
    if (truth.size() != outputs.size())
      fail<UsageError>("there are {} true outputs, but the model has {}", truth.size(),
                       outputs.size());
    for (const double value : truth) {
      if (!std::isfinite(recurrence.invert(value)))
        fail<DataError>("step {}: the model cannot give the output {}", steps - 1, value);
    }
  }

  void feed_back(std::span<const double> values) {
    for (Index k = 0; k < recurrence.fed(); ++k) fed[k] = recurrence.feedback[k].encode(values[k]);
  }

  Model model;
  const Recurrence& recurrence;
  std::unique_ptr<Engine> engine;
  Matrix coefficients;
  std::vector<double> intercepts;
  std::vector<double> drives;
  std::vector<double> features;  // of the last step, and a 1
  std::vector<double> sums;
  std::vector<double> outputs;
  std::vector<double> floors;
  std::vector<double> shown;  // the outputs, but not below the floors
  std::vector<double> fed;
  std::optional<RecursiveLeastSquares> learner;
  Index steps = 0;
  double age = 0;        // the steps since rest, up to the end of the opening
  bool opening = false;  // whether the last step was within it
  bool open = false;     // whether the last step's true outputs are still unknown
};

Stepper::Stepper(const Model& model, std::span<const double> state,
                 std::optional<OnlineOptions> online)
    : parts_(std::make_unique<Parts>(model)) {
  if (!state.empty()) {
    check_state(parts_->recurrence, state);
    parts_->engine->load(0, state.data());
    std::copy_backward(state.end() - 1 - parts_->recurrence.fed(), state.end() - 1,
                       parts_->fed.end());
    parts_->age = state.back();
  }
  if (!online) return;
  if (!(online->forgetting > 0 && online->forgetting <= 1))
    fail<UsageError>("the forgetting factor must be above 0 and at most 1, not {}",
                     online->forgetting);
  if (!(online->alpha >= 1e-30 && online->alpha <= 1e30))
    fail<UsageError>("the online penalty must be from 1e-30 to 1e30, not {}", online->alpha);
  parts_->learner.emplace(std::ssize(parts_->features), online->alpha, online->forgetting);
}

Stepper::Stepper(Stepper&& other) noexcept = default;
Stepper& Stepper::operator=(Stepper&& other) noexcept = default;
Stepper::~Stepper() = default;

std::span<const double> Stepper::step(std::span<const double> row) {
  Parts& p = *parts_;
  const Encoder& encoder = state_of(p.model).encoder;
  encoder.encode(row, p.drives.data());
  for (std::size_t col = 0; col < row.size(); ++col) {
    if (encoder.columns[col].used && encoder.columns[col].is_gap(row[col])) {
      fail<DataError>("step {}, column {}: the value is missing ({}); fill it in", p.steps, col,
                      std::isnan(row[col]) ? "NaN" : format_number(row[col]));
    }
  }
  return advance();
}

// With the inputs in place.
std::span<const double> Stepper::advance() {
  Parts& p = *parts_;
  for (Index k = 0; p.open && k < p.recurrence.fed(); ++k) {
    if (!p.recurrence.feedback[k].holds(p.outputs[k]))
      refuse_divergence(fmt::format("step {}", p.steps - 1), p.recurrence.feedback[k],
                        p.outputs[k]);
  }
  std::copy_backward(p.fed.begin(), p.fed.end(), p.drives.end());
  const In<double> units = p.engine->advance(view_of(p.drives), true);
  std::copy_n(p.drives.data(), p.recurrence.step_features() - units.cols,
              std::copy_n(units.data, units.cols, p.features.data()));
  p.opening = p.age < static_cast<double>(p.recurrence.opening.steps);
  p.age += p.opening ? 1 : 0;
  for (Index k = 0; k < p.coefficients.rows(); ++k) {
    p.sums[k] =
        p.intercepts[k] + p.recurrence.sum(p.coefficients.row(k), units.data, p.drives.data());
    p.outputs[k] = p.opening ? p.recurrence.opening_output(k, units.data, p.drives.data())
                             : p.recurrence.activate(p.sums[k]);
    if (!std::isfinite(p.sums[k]))
      fail<DataError>("step {}: the inputs are so large that the model overflows", p.steps);
  }
  p.feed_back(p.outputs);
  ++p.steps;
  p.open = true;
  p.shown = p.outputs;
  for (std::size_t k = 0; k < p.floors.size(); ++k) p.shown[k] = std::max(p.shown[k], p.floors[k]);
  return p.shown;
}

void Stepper::teach(std::span<const double> outputs) {
  parts_->check_outputs(outputs);
  parts_->feed_back(outputs);
  parts_->open = false;
}

void Stepper::learn(std::span<const double> outputs) {
  Parts& p = *parts_;
  if (!p.learner) fail<UsageError>("this stepper was not made to learn online");
  teach(outputs);
  for (std::size_t k = 0; k < p.floors.size(); ++k) {
    if (outputs[k] < p.floors[k]) p.floors[k] = std::numeric_limits<double>::lowest();
  }
  if (p.opening) return;
  const std::span<const double> gain = p.learner->gain(p.features);
  for (Index k = 0; k < p.coefficients.rows(); ++k) {
    const double error = p.recurrence.invert(outputs[k]) - p.sums[k];
    add_multiple(error, gain.data(), p.coefficients.row(k).data(), p.coefficients.cols());
    p.intercepts[k] += error * gain.back();
  }
}

Matrix Stepper::learn(const Table& inputs, const Table& targets) {
  const ModelInfo& info = parts_->model.info();
  const RowOrder order(inputs, step_times(state_of(parts_->model), inputs));
  const StepInputs steps(state_of(parts_->model).encoder, inputs, false, targets.rows());
  if (steps.groups().count() != 1 || targets.rows() != steps.table().rows() ||
      targets.cols() != std::ssize(info.targets)) {
    fail<UsageError>("online learning takes one sequence, with {} target columns for its {} steps",
                     info.targets.size(), steps.table().rows());
  }
  const bool classifies = info.task == Task::classification;
  if (!classifies) require_numeric_targets(targets);
  const Column classes = classifies ? targets[0].to_categories() : Column::categories("", {}, {});
  const std::vector<std::int32_t> labels = match_levels(classes, info.labels);
  Matrix outputs(targets.rows(), std::ssize(parts_->outputs));
  std::vector<double> truth(outputs.cols());
  for (Index step = 0; step < outputs.rows(); ++step) {
    const Index row = order.as_given() ? step : order.rows()[step];
    steps.read(row, parts_->drives.data());
    std::copy_n(advance().data(), outputs.cols(), outputs.row(row).data());
    const auto is_missing = [&](const Column& column) { return column.is_missing(row); };
    if (std::any_of(targets.columns().begin(), targets.columns().end(), is_missing)) continue;
    if (classifies && labels[classes.code(row)] < 0)
      fail<DataError>("{}: the model does not know this class", targets.place(row, 0));
    for (Index k = 0; k < outputs.cols(); ++k) {
      truth[k] = classifies ? class_code(labels[classes.code(row)], k, outputs.cols())
                            : targets[k].number(row);
    }
    learn(truth);
  }
  return outputs;
}

std::vector<double> Stepper::state() const {
  std::vector<double> state(parts_->recurrence.state_size());
  parts_->engine->store(0, state.data());
  std::copy_backward(parts_->fed.begin(), parts_->fed.end(), state.end() - 1);
  state.back() = parts_->age;
  return state;
}

Model Stepper::model() const {
  ModelParts parts = state_of(parts_->model);
  parts.members[0].coefficients = parts_->coefficients;
  parts.intercepts = parts_->intercepts;
  parts.floors = parts_->floors;
  return model_of(std::move(parts));
}

}  // namespace randlearn
