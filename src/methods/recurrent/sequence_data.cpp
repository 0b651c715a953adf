#include "methods/recurrent/sequence_data.h"

#include "core/fail.h"
#include "data/moments.h"
#include "fit/memory.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr std::size_t kMostLabels = 1024;

using Per = ReservoirOptions::Per;

void refuse_step_options(const ReservoirOptions& options) {
  for (const auto& [name, given] : {std::pair("feedback", options.feedback),
                                    {"output_activation", options.output != Activation::linear},
                                    {"noise", options.noise > 0},
                                    {"forgetting", options.fades}}) {
    if (given)
      fail<UsageError>("`{}` needs a target at every step, but there is one for each sequence",
                       name);
  }
}

}  // namespace

SequenceData::SequenceData(Context& context, const Dataset& data, ReservoirOptions given,
                           std::vector<std::string>& warnings)
    : options(std::move(given)) {
  const bool feedback = options.feedback;
  const Table steps = with_steps(data.inputs, options.trees, data.targets.rows());
  if (steps.cols() == 0 && !feedback)
    fail<DataError>("{}: there is no input column; add one, or set `feedback`", steps.place());

  const Table weights = pair_up(steps, data);
  rows = weighted_rows(weights, target_table.rows());
  check_targets(target_table, target_table, feedback ? RowSet{target_table.rows()} : rows);
  if (rows.count < 2) refuse_few_rows(steps, rows);

  recurrence.trees = options.trees;
  recurrence.direct = per_step && options.direct;
  recurrence.output = options.output;
  const bool numbers_only = feedback || recurrence.output != Activation::linear;
  if (numbers_only && options.targets.task == Task::classification) {
    fail<UsageError>(
        "`feedback` and `output_activation` are for regression, but the `task` is classification");
  }
  if (numbers_only) require_numeric_targets(target_table);
  targets.emplace(context.pool(), inverted_targets(),
                  numbers_only ? options.targets.with_task(Task::regression) : options.targets,
                  rows);
  spread_weights();
  if (feedback) code_feedback(context.pool());

  for (Index col = 0; col < steps.cols(); ++col) {
    if (!steps[col].is_categorical()) refuse_gaps(steps, col);
  }
  // The shapes of trees, and feedback, carry something even if no input varies.
  const EncoderRules rules{options.scaling,
                           !options.shape.own.empty(),
                           options.trees ? kMostLabels : EncoderRules().most_levels,
                           !feedback && per_step,
                           false,
                           !options.trees};
  encoder = fit_encoder(context.pool(), steps, {steps.rows()}, rules, warnings);
  require_fit_memory(
      context, {rows.count, encoder.width(), targets->outputs()},
      {options.shape.units, options.ridge.sketch_size, options.shape.single_precision});
  inputs.emplace(encoder, steps, options.trees);
}

SequenceData::SequenceData(const Dataset& data, ReservoirOptions given, const ModelParts& model,
                           const TargetCode& code)
    : options(std::move(given)), encoder(model.encoder), recurrence(*model.map_as<Recurrence>()) {
  options.per = model.info.per_sequence ? Per::sequence : Per::step;
  const Table steps = with_steps(data.inputs, false, data.targets.rows());
  const Table weights = pair_up(steps, data);
  rows = weighted_rows(weights, target_table.rows(), true);
  const RowSet checked = recurrence.fed() > 0 ? RowSet{target_table.rows()} : rows;
  if (checked.count > 0) check_targets(target_table, target_table, checked);
  if (code.labels.empty()) require_numeric_targets(target_table);
  targets.emplace(inverted_targets(), code, rows);
  spread_weights();
  inputs.emplace(encoder, steps, false);
}

void SequenceData::spread_weights() {
  if (!per_step || (rows.weights.empty() && rows.count > 0)) return;
  step_weights_.resize(target_table.rows());
  for (Index i = 0; i < rows.count; ++i) step_weights_[rows[i]] = rows.weight(i);
}

// Decides what has a target. Returns the weights, with as many rows as the targets.
Table SequenceData::pair_up(const Table& steps, const Dataset& data) {
  const Groups& all = *steps.groups();
  const Index given = data.targets.rows();
  const Per per = options.per;
  if (data.targets.cols() == 0) fail<UsageError>("there is no target column");
  if (given != steps.rows() && (given != all.count() || per == Per::step)) {
    fail<UsageError>("the inputs have {} rows in {} {}, but the targets have {} rows", steps.rows(),
                     all.count(), all.parents.empty() ? "sequences" : "trees", given);
  }
  per_step = per == Per::automatic
                 ? given == steps.rows() && (all.count() == 1 || all.count() == given ||
                                             first_change(data.targets, all) >= 0)
                 : per == Per::step;
  if (per_step && options.mapping)
    fail<UsageError>("`mapping` needs a target for each sequence, but there is one at every step");
  if (!per_step) refuse_step_options(options);
  target_table = per_step ? data.targets : one_for_each(data.targets, all);
  if (per_step && given == steps.rows()) target_table = target_table.with_groups(all);
  return per_step || data.weights.rows() != steps.rows() ? data.weights
                                                         : one_for_each(data.weights, all);
}

Table SequenceData::inverted_targets() const {
  if (recurrence.output == Activation::linear) return target_table;
  std::vector<Column> columns;
  for (Index k = 0; k < target_table.cols(); ++k) {
    std::vector<double> values(target_table.rows());
    for (Index i = 0; i < rows.count; ++i) {
      values[rows[i]] = recurrence.invert(target_table[k].number(rows[i]));
      if (std::isfinite(values[rows[i]])) continue;
      fail<DataError>(
          "{}: {} is outside the range of the `output_activation` {}; rescale the target",
          target_table.place(rows[i], k), target_table[k].number(rows[i]),
          name_of(recurrence.output));
    }
    columns.push_back(Column::numbers(target_table[k].name(), std::move(values)));
  }
  return Table(std::move(columns));
}

void SequenceData::code_feedback(ThreadPool& pool) {
  for (const Moments& moments : column_moments(pool, target_table, {target_table.rows()})) {
    const double deviation = moments.deviation > 0 ? moments.deviation : 1;
    const double margin = 10 * std::max(moments.high - moments.low, deviation);
    const bool scaled = options.scaling != Scaling::none;
    recurrence.feedback.push_back({scaled ? moments.mean : 0, scaled ? 1 / deviation : 1,
                                   moments.low - margin, moments.high + margin});
  }
}

Blueprint SequenceData::draw(Index most_units) const {
  const auto used = [](const ColumnCode& code) { return code.used; };
  const Sockets sockets{encoder.width(),
                        std::count_if(encoder.columns.begin(), encoder.columns.end(), used),
                        recurrence.fed(), has_trees()};
  ReservoirShape shape = options.shape;
  shape.units = std::min(most_units, shape.units);
  return options.draw(shape, sockets);
}

void SequenceData::read(Index row, bool starts_sequence, double* drives) const {
  inputs->read(row, drives);
  drives += inputs->encoded().width();
  for (Index k = 0; k < recurrence.fed(); ++k) {
    drives[k] =
        starts_sequence ? 0 : recurrence.feedback[k].encode(target_table[k].number(row - 1));
  }
  if (row == 0) std::copy(fed_before.begin(), fed_before.end(), drives);
}

Sweep::Feed SequenceData::feed(const Reservoir& reservoir, bool training) const {
  const auto plain = [this](const Step& step) {
    read(step.row, step.row == step.piece->begin && step.piece->fresh, step.drives);
  };
  const double noise = options.noise;
  if (!training || noise == 0) return plain;
  // A step's noise is a stretch of one long table, from a place that depends only on the row.
  constexpr Index kPlaces = 1 << 16;
  const std::uint64_t seed = options.shape.seed;
  auto table = std::make_shared<std::vector<double>>(kPlaces + reservoir.units());
  Stream stream(seed, Purpose::noise, 0, 1);
  for (double& value : *table) value = stream.uniform(-noise, noise);
  return [plain, table, seed, first = first_row](const Step& step) {
    plain(step);
    step.engine->disturb(
        step.lane, table->data() + Stream(seed, Purpose::noise, first + step.row).below(kPlaces));
  };
}

}  // namespace randlearn
