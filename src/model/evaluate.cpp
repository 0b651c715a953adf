#include "randlearn/evaluate.h"

#include <cmath>

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/gap_code.h"
#include "data/outcomes.h"
#include "model/evaluation.h"
#include "model/sequences/run.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

// In the order of the model's outputs.
Table matched_targets(const ModelInfo& info, const Table& targets) {
  if (targets.cols() != std::ssize(info.targets)) {
    fail<UsageError>("there are {} target columns, but the model has {}", targets.cols(),
                     info.targets.size());
  }
  const auto present = [&](const std::string& name) { return !name.empty() && targets.find(name); };
  return std::ranges::all_of(info.targets, present) ? targets.select(info.targets) : targets;
}

bool has_steps(const Model& model) {
  return state_of(model).map_as<Recurrence>() != nullptr && !model.info().per_sequence;
}

std::exception_ptr gap_code_refusal(const Table& targets, Index col, const RowSet& rows) try {
  refuse_gap_code(targets, col, rows);
  return {};
} catch (const DataError&) {
  return std::current_exception();
}

}  // namespace

Evaluation::Evaluation(Model model, Options options)
    : model_(std::move(model)),
      options_(std::move(options)),
      score_(model_.info().task == Task::classification,
             has_steps(model_) ? std::nullopt : std::optional<Index>(1)),
      gaps_(model_.info().targets.size()),
      measures_(model_.info()),
      present_(model_.info().labels.size()) {
  require_readout(state_of(model_));
}

void Evaluation::add(const Dataset& data, const Monitor& monitor) {
  const ModelState& state = state_of(model_);
  const auto* recurrence = state.map_as<Recurrence>();
  last_ = recurrence != nullptr ? oldest_first(state, data) : data;
  if (has_steps(model_)) return add_steps(last_, monitor);
  Table inputs = last_.inputs;
  if (recurrence != nullptr) {
    inputs = with_steps(inputs, recurrence->trees, data.targets.rows());
    last_.inputs = last_.targets = one_for_each(last_.targets, *inputs.groups());
    last_.weights = one_for_each(last_.weights, *inputs.groups());
  }
  RowSet rows = weighted_rows(last_.weights, last_.inputs.rows(), true);
  if (state.map_as<Recurrence>() == nullptr) drop_untargeted_quietly(last_.targets, rows);
  if (rows.count == 0) return;
  check_targets(last_.inputs, last_.targets, rows);
  const Table targets = matched_targets(state.info, last_.targets);
  if (state.info.exposure && last_.exposure.cols() == 0)
    fail<UsageError>("the model was fitted with an `exposure`, so its errors need one too");
  check_outcomes(*state.loss, last_, rows);
  score(model_.predict(inputs, options_, monitor), targets, rows);
}

// The washout does not count. A model with feedback is given the true outputs during it, and then
// runs free.
void Evaluation::add_steps(const Dataset& data, const Monitor& monitor) {
  const Table inputs = with_steps(data.inputs, false, data.targets.rows());
  const Table targets = matched_targets(model_.info(), data.targets);
  RowSet rows = weighted_rows(data.weights, inputs.rows(), true);
  if (rows.count > 0) check_targets(inputs.cols() > 0 ? inputs : targets, targets, rows);
  const Index washout = state_.rows() > 0 ? 0 : model_.info().report.washout.value_or(0);
  const std::vector<Index>& starts = inputs.groups()->starts;
  const auto counts = [&](Index row) {
    const auto end = std::upper_bound(starts.begin(), starts.end(), row);
    return row >= *(end - 1) + std::min(washout, (*end - *(end - 1)) / 2);
  };
  std::vector<Column> teacher;
  for (Index k = 0; k < recurrence_of(state_of(model_)).fed(); ++k) {
    require_numeric_targets(targets);
    std::vector<double> values(targets.rows());
    for (Index row = 0; row < targets.rows(); ++row)
      values[row] = counts(row) ? NAN : targets[k].number(row);
    teacher.push_back(Column::numbers("", std::move(values)));
  }
  rows.reweight([&](Index row) { return counts(row) ? 1 : 0; });
  Run result = run(model_, inputs, {state_, Table(teacher)}, options_, monitor);
  if (data.inputs.groups() == nullptr) state_ = std::move(result.state);
  if (rows.count > 0) score(result.outputs, targets, rows);
}

void Evaluation::score(const Matrix& outputs, const Table& targets, const RowSet& rows) {
  Matrix predicted(rows.count, outputs.cols());
  for (Index i = 0; i < rows.count; ++i)
    std::copy_n(outputs.row(rows[i]).data(), outputs.cols(), predicted.row(i).data());
  for (Index i = 0; i < rows.count; ++i) predicted(i, 0) *= exposure_of(rows[i]);
  targets_.add(targets);
  const Matrix actual = model_.info().task == Task::regression
                            ? add_values(predicted, targets, rows)
                            : add_classes(predicted, targets, rows);
  to_estimates(state_of(model_), predicted);
  score_.add(view_of(actual), view_of(predicted), rows.weights);
}

// Returns each output's target, in the model's units.
Matrix Evaluation::add_values(const Matrix& outputs, const Table& given, const RowSet& rows) {
  require_numeric_targets(given);
  const std::vector<Profile>& profiles = state_of(model_).target_profiles;
  Matrix actual(rows.count, outputs.cols());
  for (Index k = 0; k < given.cols(); ++k) {
    const Column target = profiles.empty() ? given[k] : in_unit_of(profiles[k], given[k], given, k);
    for (Index i = 0; i < rows.count; ++i) actual(i, k) = target.number(rows[i]);
    gaps_[k].ends.add(given[k], rows);
    const Range range = column_ranges(Table({target}), rows)[0];
    if (profiles.empty() || (range.low >= profiles[k].low && range.high <= profiles[k].high))
      continue;
    gaps_[k].leaves_range = true;
    if (!gaps_[k].refusal) gaps_[k].refusal = gap_code_refusal(given, k, rows);
  }
  for (Index i = 0; i < rows.count; ++i) {
    std::ranges::fill(actual.row(i).subspan(given.cols()), actual(i, 0));
    measures_.add_values(actual.row(i), outputs.row(i), rows.weight(i), exposure_of(rows[i]));
  }
  return actual;
}

// Returns the codes of their classes.
Matrix Evaluation::add_classes(const Matrix& outputs, const Table& targets, const RowSet& rows) {
  constexpr std::size_t kMostUnknown = 100;
  const Column truth = targets[0].to_categories();
  const std::vector<std::int32_t> labels = match_levels(truth, model_.info().labels);
  const Matrix probabilities = model_.probabilities(outputs);
  Matrix codes(rows.count, outputs.cols());
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t label = labels[truth.code(rows[i])];
    measures_.add_class(label, probabilities.row(i), rows.weight(i));
    if (label >= 0) {
      present_[label] = true;
      for (Index k = 0; k < codes.cols(); ++k) codes(i, k) = class_code(label, k, codes.cols());
      continue;
    }
    ++strange_;
    const std::string& text = truth.levels()[truth.code(rows[i])];
    if (unknown_.size() < kMostUnknown && !contains(unknown_, text)) unknown_.push_back(text);
  }
  return codes;
}

// A block's own refusal has the place, and the ends of all rows show whether it holds.
void Evaluation::check_values() {
  const std::vector<Profile>& profiles = state_of(model_).target_profiles;
  const Table sample = targets_.rows();
  for (Index k = 0; k < std::ssize(profiles); ++k) {
    require_same_unit(profiles[k], in_unit_of(profiles[k], sample[k], sample, k), sample, k);
    const Table ends({gaps_[k].ends.column()}, sample.source());
    const std::exception_ptr refusal = gap_code_refusal(ends, 0, {ends.rows()});
    if (refusal && gaps_[k].leaves_range)
      std::rethrow_exception(gaps_[k].refusal ? gaps_[k].refusal : refusal);
  }
}

// A class that the model has never seen counts as a mistake. But if it comes in place of one that
// the model knows, or is common, the labels are spelt otherwise.
void Evaluation::check_labels(std::vector<std::string>& warnings) const {
  if (strange_ == 0) return;
  const std::vector<std::string>& labels = model_.info().labels;
  const Index rows = score_.rows();
  const std::string found = fmt::format("{}: {} of {} rows have {}", last_.targets.place(-1, 0),
                                        strange_, rows, quote_all(unknown_));
  const bool absent = contains(present_, false);
  if ((absent && (labels.size() == 2 || 10 * strange_ > rows)) || 2 * strange_ > rows) {
    fail<DataError>("{}, but the model's classes are {}; spell the labels as in training", found,
                    quote_all(labels));
  }
  warnings.push_back(found + ", which the model has never seen; they count as mistakes");
}

std::map<std::string, double> Evaluation::finish(std::vector<std::string>& warnings) {
  if (score_.rows() == 0) {  // one of these says why
    RowSet rows = weighted_rows(last_.weights, last_.targets.rows());
    drop_untargeted(last_.targets, rows);
    check_targets(has_steps(model_) ? last_.targets : last_.inputs, last_.targets, rows);
    fail<DataError>("{}: no step after the washout has any weight", last_.inputs.place());
  }
  check_labels(warnings);
  const Score squares = score_.finish();
  const Score score = measures_.score().value_or(squares);
  if (!score.beats_baseline) warnings.push_back("on these rows, " + baseline_warning(score));
  std::map<std::string, double> found = measures_.finish();
  found["standard_error"] = score.standard_error;
  if (score.accuracy) {
    found.insert(
        {{"accuracy", *score.accuracy}, {"baseline_accuracy", score.baseline_accuracy.value()}});
    return found;
  }
  check_values();
  if (!model_.info().loss.quantiles.empty()) return found;  // which are not meant to be near
  found.insert({{"mse", squares.error},
                {"rmse", std::sqrt(squares.error)},
                {"mae", squares.absolute_error},
                {"r2", squares.r2},
                {"baseline_rmse", std::sqrt(squares.baseline_error)}});
  return found;
}

std::map<std::string, double> evaluate(const Model& model, const Dataset& data,
                                       const Options& options, const Monitor& monitor,
                                       std::vector<std::string>* warnings) {
  std::vector<std::string> unheard;
  Evaluation evaluation(model, options);
  evaluation.add(data, monitor);
  return evaluation.finish(warnings != nullptr ? *warnings : unheard);
}

}  // namespace randlearn
