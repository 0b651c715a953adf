#include "randlearn/evaluate.h"

#include <cmath>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "data/encoder.h"
#include "data/gap_code.h"
#include "data/moments.h"
#include "data/targets.h"
#include "data/typing.h"
#include "model/score.h"
#include "model/sequences/run.h"
#include "model/sequences/step_order.h"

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

using Warnings = std::vector<std::string>;

Score score_of(const Matrix& actual, const Matrix& outputs, const RowSet& rows, bool classes,
               Index run, Warnings& warnings) {
  Matrix predicted(rows.count, outputs.cols());
  for (Index i = 0; i < rows.count; ++i)
    std::copy_n(outputs.row(rows[i]).data(), outputs.cols(), predicted.row(i).data());
  const Score score = score_rows(view_of(actual), view_of(predicted), rows.weights, classes, run);
  if (!score.beats_baseline) warnings.push_back("on these rows, " + baseline_warning(score));
  return score;
}

Table in_model_units(const ModelState& state, const Table& targets, const RowSet& rows) {
  require_numeric_targets(targets);
  std::vector<Column> columns = targets.columns();
  for (Index k = 0; k < std::ssize(state.target_profiles); ++k) {
    const Profile& profile = state.target_profiles[k];
    columns[k] = in_unit_of(profile, targets, k);
    require_same_unit(profile, columns[k], targets, k);
    const Range range = column_ranges(Table({columns[k]}), rows)[0];
    if (range.low < profile.low || range.high > profile.high) refuse_gap_code(targets, k, rows);
  }
  return Table(std::move(columns), targets.source());
}

Metrics regression_errors(const Matrix& predicted, const Table& targets, const RowSet& rows,
                          Index run, Warnings& warnings) {
  ThreadPool serial(1);
  const std::vector<Moments> moments = column_moments(serial, targets, rows);
  const double unit = 1 / rows.total_weight();
  const auto outputs = static_cast<double>(targets.cols());
  Matrix actual(rows.count, targets.cols());
  Metrics metrics;
  for (Index k = 0; k < targets.cols(); ++k) {
    double square = 0;
    double absolute = 0;
    for (Index i = 0; i < rows.count; ++i) {
      const double error = predicted(rows[i], k) - (actual(i, k) = targets[k].number(rows[i]));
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
  const Score score = score_of(actual, predicted, rows, false, run, warnings);
  metrics["rmse"] = std::sqrt(metrics["mse"]);
  metrics["baseline_rmse"] = std::sqrt(score.baseline_error);
  metrics["standard_error"] = score.standard_error;
  return metrics;
}

// A class that the model has never seen counts as a mistake. But if it comes in place of one that
// the model knows, or is common, the labels are spelt otherwise.
void check_labels(const ModelInfo& info, const Table& targets, const Column& truth,
                  const std::vector<std::int32_t>& labels, const RowSet& rows, Warnings& warnings) {
  std::vector<Index> counts(labels.size());
  for (Index i = 0; i < rows.count; ++i) ++counts[truth.code(rows[i])];
  std::vector<std::string> unknown;
  std::set<std::int32_t> present;
  Index strange = 0;
  for (std::size_t level = 0; level < labels.size(); ++level) {
    if (counts[level] == 0) continue;
    if (labels[level] >= 0) {
      present.insert(labels[level]);
      continue;
    }
    unknown.push_back(truth.levels()[level]);
    strange += counts[level];
  }
  if (strange == 0) return;
  const bool in_place =
      present.size() < info.labels.size() && (info.labels.size() == 2 || 10 * strange > rows.count);
  if (in_place || 2 * strange > rows.count) {
    fail<DataError>(
        "{}: {} of {} rows have {}, but the model's classes are {}; spell the labels as in "
        "training",
        targets.place(-1, 0), strange, rows.count, quote_all(unknown), quote_all(info.labels));
  }
  warnings.push_back(fmt::format(
      "{}: {} of {} rows have {}, which the model has never seen; they count as mistakes",
      targets.place(-1, 0), strange, rows.count, quote_all(unknown)));
}

Metrics classification_errors(const Model& model, const Matrix& scores, const Table& targets,
                              const RowSet& rows, Index run, Warnings& warnings) {
  constexpr double kLeastProbability = 1e-15;
  const Column truth = targets[0].to_categories();
  const std::vector<std::int32_t> labels = match_levels(truth, model.info().labels);
  check_labels(model.info(), targets, truth, labels, rows, warnings);
  const Matrix probabilities = model.probabilities(scores);
  Matrix codes(rows.count, scores.cols());
  double loss = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t label = labels[truth.code(rows[i])];
    for (Index k = 0; k < codes.cols() && label >= 0; ++k)
      codes(i, k) = class_code(label, k, codes.cols());
    loss -= rows.weight(i) *
            std::log(std::max(label < 0 ? 0 : probabilities(rows[i], label), kLeastProbability));
  }
  const Score score = score_of(codes, scores, rows, true, run, warnings);
  return {{"accuracy", score.accuracy.value()},
          {"log_loss", loss / rows.total_weight()},
          {"baseline_accuracy", score.baseline_accuracy.value()},
          {"standard_error", score.standard_error}};
}

// Neighbouring steps err alike, so they count in runs.
Metrics errors_of(const Model& model, const Matrix& outputs, const Table& targets,
                  const RowSet& rows, Warnings& warnings) {
  const bool steps = state_of(model).map_as<Recurrence>() != nullptr && !model.info().per_sequence;
  const Index run = steps ? rows.count / 30 + 1 : 1;
  if (model.info().task == Task::regression)
    return regression_errors(outputs, in_model_units(state_of(model), targets, rows), rows, run,
                             warnings);
  return classification_errors(model, outputs, targets, rows, run, warnings);
}

// The washout does not count. A model with feedback is given the true outputs during it, and then
// runs free.
Metrics step_errors(const Model& model, const Table& inputs, const Table& targets, RowSet rows,
                    const Options& options, const Monitor& monitor, Warnings& warnings) {
  const Index washout = model.info().report.washout.value_or(0);
  const std::vector<Index>& starts = inputs.groups()->starts;
  const auto counts = [&](Index row) {
    const auto end = std::upper_bound(starts.begin(), starts.end(), row);
    return row >= *(end - 1) + std::min(washout, (*end - *(end - 1)) / 2);
  };
  std::vector<Column> teacher;
  for (Index k = 0; k < recurrence_of(state_of(model)).fed(); ++k) {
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
                   targets, rows, warnings);
}

Metrics reservoir_errors(const Model& model, const Dataset& given, const Options& options,
                         const Monitor& monitor, Warnings& warnings) {
  const Dataset data = oldest_first(state_of(model), given);
  const Table inputs =
      with_steps(data.inputs, recurrence_of(state_of(model)).trees, data.targets.rows());
  Table targets = matched_targets(model.info(), data.targets);
  if (!model.info().per_sequence) {
    const RowSet rows = weighted_rows(data.weights, inputs.rows());
    check_targets(inputs.cols() > 0 ? inputs : targets, targets, rows);
    return step_errors(model, inputs, targets, rows, options, monitor, warnings);
  }
  targets = one_for_each(targets, *inputs.groups());
  const RowSet rows = weighted_rows(one_for_each(data.weights, *inputs.groups()), targets.rows());
  check_targets(targets, targets, rows);
  return errors_of(model, model.predict(inputs, options, monitor), targets, rows, warnings);
}

}  // namespace

Metrics evaluate(const Model& model, const Dataset& data, const Options& options,
                 const Monitor& monitor, std::vector<std::string>* warnings) {
  Warnings unheard;
  Warnings& heard = warnings != nullptr ? *warnings : unheard;
  require_readout(state_of(model));
  if (state_of(model).map_as<Recurrence>() != nullptr)
    return reservoir_errors(model, data, options, monitor, heard);
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  drop_untargeted(data.targets, rows);
  check_targets(data.inputs, data.targets, rows);
  const Table targets = matched_targets(model.info(), data.targets);
  return errors_of(model, model.predict(data.inputs, options, monitor), targets, rows, heard);
}

}  // namespace randlearn
