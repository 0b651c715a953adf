#include "fit/files/examine.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/split.h"
#include "data/targets.h"
#include "data/watch.h"
#include "fit/files/model_data.h"
#include "fit/method.h"
#include "model/evaluation.h"
#include "model/model_state.h"
#include "model/sequences/run.h"
#include "randlearn/insight.h"

namespace randlearn::files {
namespace {

std::vector<std::string> target_names(const ModelInfo& info, const Table& table) {
  std::vector<std::string> names = info.targets;
  for (Index k = 0; k < std::ssize(names); ++k) {
    const Index position = table.cols() - std::ssize(names) + k;
    if (names[k].empty() && position >= 0) names[k] = table[position].name();
    if (!table.find(names[k])) {
      fail<DataError>("{}: the target column {} is missing; add it, or name another with `target`",
                      table.place(), quote(names[k]));
    }
  }
  return names;
}

// The other columns may differ from block to block.
Table inputs_among(const Encoder& encoder, const Table& table) {
  std::vector<std::string> names;
  for (const Index col : match_columns(encoder, table)) {
    if (col >= 0) names.push_back(table[col].name());
  }
  return std::ssize(names) == table.cols() ? table : table.select(names);
}

// One block of a sorted file can seem to be in another unit, so a prediction is not to judge it.
Table on_trust(const Encoder& encoder, const Table& table) {
  std::vector<Column> columns = table.columns();
  const std::vector<Index> positions = match_columns(encoder, table);
  for (std::size_t input = 0; input < positions.size(); ++input) {
    const ColumnCode& code = encoder.columns[input];
    if (code.used && code.profile && !code.dates)
      columns[positions[input]] =
          numbers_for(code, table, positions[input]).written_as({.vouched = true});
  }
  const Table rows = with_columns(table, std::move(columns));
  return table.groups() != nullptr ? rows.with_groups(*table.groups()) : rows;
}

}  // namespace

FileErrors evaluate_file(const Model& model, const DataFiles& data, const Options& options,
                         const Listener& listener) {
  const ModelInfo& info = model.info();
  const Encoder& encoder = state_of(model).encoder;
  const Takes takes = method_of(info.options)->takes;
  Evaluation evaluation(model, options);
  ReadPlan plan = read_plan_of(data, options);
  const bool regression = info.task == Task::regression;
  if (!regression || !data.target.empty() || !info.targets[0].empty()) plan.others = Wanted::texts;
  add_columns(plan.amounts, data.sample_weight);
  if (regression) add_columns(plan.amounts, data.target.empty() ? info.targets : data.target);

  const std::string exposure = exposure_for(info, data);
  if (!exposure.empty()) add_columns(plan.amounts, {exposure});

  FileErrors found;
  InputWatch watch(encoder);
  EvenSample sample;
  std::string first_gap;
  read_for_model(model, data, plan, listener, [&](const ModelData& part) {
    const Table& table = part.columns;
    const std::vector<std::string> targets =
        data.target.empty() ? target_names(info, table) : column_names(table, data.target);
    const std::vector<std::string> weights = column_names(table, data.sample_weight);
    const bool apart = takes == Takes::trees || encoder.takes_series();
    Dataset rows{apart ? part.inputs : table.drop(targets).drop(weights), table.select(targets),
                 table.select(weights)};
    if (!data.exposure.empty() || (!exposure.empty() && table.find(exposure))) {
      rows.exposure = exposure_in(table, exposure);
      rows.inputs = without_exposure(info, rows.inputs, rows.exposure);
    }
    watch.add(rows.inputs);
    sample.add(inputs_among(encoder, rows.inputs));
    if (!part.whole) rows.inputs = on_trust(encoder, rows.inputs);
    RowSet kept{table.rows()};
    const std::string gap = takes != Takes::rows ? "" : drop_untargeted_quietly(rows.targets, kept);
    if (first_gap.empty()) first_gap = gap;
    found.rows += kept.count;
    found.rows_without_target += table.rows() - kept.count;
    if (takes != Takes::trees && table.groups() != nullptr)
      found.sequences = found.sequences.value_or(0) + table.groups()->count();
    evaluation.add(rows, part.monitor);
  });
  require_same_units(encoder, sample.rows());
  std::vector<std::string> warnings = watch.warnings();
  if (const Index gaps = found.rows_without_target; gaps > 0)
    warnings.push_back(untargeted_note(first_gap, gaps, found.rows + gaps));
  found.metrics = evaluation.finish(warnings);
  listener.warn(warnings);
  return found;
}

Table sample_for(const Model& model, const DataFiles& data, const Listener& listener) {
  ReadPlan plan = read_plan_of(data);
  plan.others = Wanted::texts;
  EvenSample sample;
  read_for_model(model, data, plan, listener, [&](const ModelData& part) {
    sample.add(inputs_among(state_of(model).encoder, part.inputs));
  });
  return sample.rows();
}

std::vector<double> importances_on(const Model& model, const DataFiles& data,
                                   const Listener& listener) {
  return importances(model, sample_for(model, data, listener), {}, listener.monitor);
}

Diagnostics diagnose_on(const Model& model, const DataFiles& data, const Listener& listener) {
  const ModelInfo& info = model.info();
  ReadPlan plan = read_plan_of(data);
  plan.others = Wanted::texts;
  if (info.task == Task::regression) add_columns(plan.amounts, info.targets);
  Table inputs;
  Table teacher;
  const auto keep = [&](const ModelData& start) {
    inputs = start.inputs;
    if (recurrence_of(state_of(model)).fed() > 0) teacher = start.columns.select(info.targets);
  };
  if (!data.paths.empty()) read_for_model(model, data, plan, listener, keep, {.only_start = true});
  return diagnose(model, inputs, teacher, {}, listener.monitor);
}

}  // namespace randlearn::files
