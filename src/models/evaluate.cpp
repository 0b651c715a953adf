#include "randlearn/evaluate.h"

#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "data/encoder.h"
#include "data/moments.h"
#include "data/targets.h"
#include "models/recurrent/run.h"

namespace randlearn {
namespace {

using Metrics = std::map<std::string, double>;

// In the order of the model's outputs.
Table matched_targets(const ModelInfo& info, const Table& targets) {
  if (targets.cols() != std::ssize(info.targets)) {
    fail<UsageError>("there are {} target columns, but the model has {}", targets.cols(),
                     info.targets.size());
  }
  const auto present = [&](const std::string& name) { return !name.empty() && targets.find(name); };
  return std::all_of(info.targets.begin(), info.targets.end(), present)
             ? targets.select(info.targets)
             : targets;
}

Metrics regression_errors(const Matrix& predicted, const Table& targets, const RowSet& rows) {
  require_numeric_targets(targets);
  ThreadPool serial(1);
  const std::vector<Moments> moments = column_moments(serial, targets, rows);
  const double unit = 1 / rows.total_weight();
  const auto outputs = static_cast<double>(targets.cols());
  Metrics metrics;
  for (Index k = 0; k < targets.cols(); ++k) {
    double square = 0;
    double absolute = 0;
    for (Index i = 0; i < rows.count; ++i) {
      const double error = predicted(rows[i], k) - targets[k].number(rows[i]);
      square += rows.weight(i) * unit * error * error;
      absolute += rows.weight(i) * unit * std::abs(error);
    }
    // As in scikit-learn, a constant target scores 1 if it is met and 0 if not.
    const double variance = moments[k].deviation * moments[k].deviation;
    const double unexplained = variance > 0 ? square / variance : static_cast<double>(square > 0);
    metrics["mse"] += square / outputs;
    metrics["mae"] += absolute / outputs;
    metrics["r2"] += (1 - unexplained) / outputs;
  }
  metrics["rmse"] = std::sqrt(metrics["mse"]);
  return metrics;
}

// A class that the model has never seen counts as a mistake.
Metrics classification_errors(const Model& model, const Matrix& scores, const Table& targets,
                              const RowSet& rows) {
  constexpr double kLeastProbability = 1e-15;
  const Column truth = targets[0].to_categories();
  const std::vector<std::int32_t> labels = match_levels(truth, model.info().labels);
  if (*std::max_element(labels.begin(), labels.end()) < 0) {
    fail<DataError>("{}: it holds {}, but the model's classes are {}", targets.place(-1, 0),
                    quote_all(truth.levels()), quote_all(model.info().labels));
  }
  const std::vector<std::int32_t> predicted = model.classify(scores);
  const Matrix probabilities = model.probabilities(scores);
  double right = 0;
  double loss = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t label = labels[truth.code(rows[i])];
    if (label == predicted[rows[i]]) right += rows.weight(i);
    loss -= rows.weight(i) *
            std::log(std::max(label < 0 ? 0 : probabilities(rows[i], label), kLeastProbability));
  }
  return {{"accuracy", right / rows.total_weight()}, {"log_loss", loss / rows.total_weight()}};
}

Metrics errors_of(const Model& model, const Matrix& outputs, const Table& targets,
                  const RowSet& rows) {
  if (model.info().task == Task::regression) return regression_errors(outputs, targets, rows);
  return classification_errors(model, outputs, targets, rows);
}

// The washout does not count. A model with feedback is given the true outputs during it, and then
// runs free.
Metrics step_errors(const Model& model, const Table& inputs, const Table& targets, RowSet rows,
                    const Options& options, const Monitor& monitor) {
  const Index washout = model.info().report.washout.value_or(0);
  const std::vector<Index>& starts = inputs.groups()->starts;
  const auto counts = [&](Index row) {
    const auto end = std::upper_bound(starts.begin(), starts.end(), row);
    return row >= *(end - 1) + std::min(washout, (*end - *(end - 1)) / 2);
  };
  std::vector<Column> teacher;
  for (Index k = 0; k < state_of(model).recurrence->fed(); ++k) {
    require_numeric_targets(targets);
    std::vector<double> values(targets.rows());
    for (Index row = 0; row < targets.rows(); ++row)
      values[row] = counts(row) ? NAN : targets[k].number(row);
    teacher.push_back(Column::numbers("", std::move(values)));
  }
  rows.reweight([&](Index row) { return counts(row) ? 1 : 0; });
  if (rows.count == 0)
    fail<DataError>("{}: no step after the washout has any weight", inputs.place());
  return errors_of(model, run(model, inputs, {.teacher = Table(teacher)}, options, monitor).outputs,
                   targets, rows);
}

Metrics reservoir_errors(const Model& model, const Dataset& data, const Options& options,
                         const Monitor& monitor) {
  const Table inputs = with_steps(data.inputs, takes_trees(state_of(model)), data.targets.rows());
  Table targets = matched_targets(model.info(), data.targets);
  if (!model.info().per_sequence) {
    const RowSet rows = weighted_rows(data.weights, inputs.rows());
    check_targets(inputs.cols() > 0 ? inputs : targets, targets, rows);
    return step_errors(model, inputs, targets, rows, options, monitor);
  }
  targets = one_for_each(targets, *inputs.groups());
  const RowSet rows = weighted_rows(one_for_each(data.weights, *inputs.groups()), targets.rows());
  check_targets(targets, targets, rows);
  return errors_of(model, model.predict(inputs, options, monitor), targets, rows);
}

}  // namespace

Metrics evaluate(const Model& model, const Dataset& data, const Options& options,
                 const Monitor& monitor, std::vector<std::string>* /*warnings*/) {
  require_readout(state_of(model));
  if (state_of(model).recurrence) return reservoir_errors(model, data, options, monitor);
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  drop_untargeted(data.targets, rows);
  check_targets(data.inputs, data.targets, rows);
  const Table targets = matched_targets(model.info(), data.targets);
  return errors_of(model, model.predict(data.inputs, options, monitor), targets, rows);
}

}  // namespace randlearn
