#include "methods/recurrent/sequence_data.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "data/moments.h"
#include "fit/memory.h"
#include "model/model_state.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr std::size_t kMostLabels = 1024;

Scaling scaling_of(const Options& options) {
  const std::string_view scaling = word_option(options, "scaling");
  if (scaling == "soft") return Scaling::soft;
  const bool as_given = has_own_matrices(options) || word_option(options, "encoding") == "spikes";
  return !has_option(options, "scaling") || (scaling == "auto" && as_given) ? Scaling::none
                                                                            : Scaling::standard;
}

void refuse_step_options(const Options& options) {
  const Options defaults{{"method", options["method"]}};
  for (const char* name : {"feedback", "output_activation", "noise", "forgetting"}) {
    if (options[name] != defaults[name])
      fail<UsageError>("`{}` needs a target at every step, but there is one for each sequence",
                       name);
  }
}

}  // namespace

SequenceData::SequenceData(Context& context, const Dataset& data, Options given,
                           std::vector<std::string>& warnings)
    : options(std::move(given)) {
  const std::string_view method = word_option(options, "method");
  const bool feedback = flag_option(options, "feedback");
  const Table steps = with_steps(data.inputs, method == "tree-esn", data.targets.rows());
  if (steps.cols() == 0 && !feedback)
    fail<DataError>("{}: there is no input column; add one, or set `feedback`", steps.place());
  if (!feedback && options["feedback_weights"] != OptionValue())
    fail<UsageError>("`feedback_weights` needs `feedback`");
  const Table weights = pair_up(steps, data);
  rows = weighted_rows(weights, target_table.rows());
  check_targets(target_table, target_table, feedback ? RowSet{target_table.rows()} : rows);
  if (rows.count < 2) refuse_few_rows(steps, rows);

  recurrence.direct = per_step && method != "lsm";
  recurrence.output = find_activation(word_option(options, "output_activation")).value();
  const bool numbers_only = feedback || recurrence.output != Activation::linear;
  if (numbers_only && word_option(options, "task") == "classification") {
    fail<UsageError>(
        "`feedback` and `output_activation` are for regression, but the `task` is classification");
  }
  if (numbers_only) require_numeric_targets(target_table);
  targets.emplace(context.pool(), inverted_targets(),
                  numbers_only ? Options(options).set("task", "regression") : options, rows);
  spread_weights();
  if (feedback) code_feedback(context.pool());

  for (Index col = 0; col < steps.cols(); ++col) {
    if (!steps[col].is_categorical()) refuse_gaps(steps, col);
  }
  // The shapes of trees, and feedback, carry something even if no input varies.
  const EncoderRules rules{scaling_of(options),
                           has_own_matrices(options),
                           method == "tree-esn" ? kMostLabels : EncoderRules().most_levels,
                           !feedback && per_step,
                           false,
                           method != "tree-esn"};
  encoder = fit_encoder(context.pool(), steps, {steps.rows()}, rules, warnings);
  require_fit_memory(context, options, {rows.count, encoder.width(), targets->outputs()});
  inputs.emplace(encoder, steps, method == "tree-esn");
}

SequenceData::SequenceData(const Dataset& data, const ModelParts& model, const TargetCode& code)
    : options(model.info.options), encoder(model.encoder), recurrence(model.recurrence.value()) {
  options.set("per", model.info.per_sequence ? "sequence" : "step");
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
  const std::string_view per = all.parents.empty() ? word_option(options, "per") : "sequence";
  if (data.targets.cols() == 0) fail<UsageError>("there is no target column");
  if (given != steps.rows() && (given != all.count() || per == "step")) {
    fail<UsageError>("the inputs have {} rows in {} {}, but the targets have {} rows", steps.rows(),
                     all.count(), all.parents.empty() ? "sequences" : "trees", given);
  }
  per_step = per == "auto" ? given == steps.rows() && (all.count() == 1 || all.count() == given ||
                                                       first_change(data.targets, all) >= 0)
                           : per == "step";
  if (per_step && word_option(options, "mapping") != "auto")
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
    const bool scaled = scaling_of(options) != Scaling::none;
    recurrence.feedback.push_back({scaled ? moments.mean : 0, scaled ? 1 / deviation : 1,
                                   moments.low - margin, moments.high + margin});
  }
}

Blueprint SequenceData::draw(Index most_units) const {
  const auto used = [](const ColumnCode& code) { return code.used; };
  const Sockets sockets{encoder.width(),
                        std::count_if(encoder.columns.begin(), encoder.columns.end(), used),
                        recurrence.fed(), has_trees()};
  Options sized = options;
  sized.set("n_neurons", std::min(most_units, integer_option(options, "n_neurons").value()));
  if (word_option(options, "method") != "lsm") return draw_echo(sized, sockets);
  return word_option(options, "neuron") == "gate" ? draw_gates(sized, sockets)
                                                  : draw_liquid(sized, sockets);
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
  const double noise = real_option(options, "noise").value();
  if (!training || noise == 0) return plain;
  // A step's noise is a stretch of one long table, from a place that depends only on the row.
  constexpr Index kPlaces = 1 << 16;
  const std::uint64_t seed = seed_option(options);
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
