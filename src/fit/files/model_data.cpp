#include "fit/files/model_data.h"

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"
#include "fit/files/case_files.h"
#include "fit/files/labelled_data.h"
#include "fit/files/settings.h"
#include "fit/files/whole_sequences.h"
#include "model/model_state.h"
#include "randlearn/trees.h"

namespace randlearn::files {
namespace {

// Rows without the model's column of sequences are one, unless another column could be that.
void refuse_unnamed(const ModelInfo& model, const Table& rows) {
  const auto is_known = [&](const std::string& name) {
    return contains(model.targets, name) || contains(model.file.columns, name) ||
           std::any_of(model.inputs.begin(), model.inputs.end(),
                       [&](const InputInfo& input) { return folded(input.name) == folded(name); });
  };
  for (Index col = 0; col < rows.cols(); ++col) {
    if (is_known(rows[col].name())) continue;
    const Column names = rows[col].to_categories();
    Index runs = 1;
    for (Index row = 1; row < rows.rows(); ++row)
      runs += names.code(row) != names.code(row - 1) ? 1 : 0;
    if (runs < 2 || runs != std::ssize(names.levels()) || 2 * runs > rows.rows()) continue;
    fail<DataError>(
        "{}: the model's column {} is absent, and this one seems to name the sequences; pass "
        "`sequence` {}, or remove it",
        rows.place(-1, col), quote(model.sequence_column), shell_word(names.name()));
  }
}

SequenceRules rules_of(const Model& model, const DataFiles& data, bool one_piece) {
  const ModelInfo& info = model.info();
  SequenceRules rules{.column = data.sequence,
                      .separate_files = data.separate_files,
                      .one_piece = one_piece || info.per_sequence};
  if (!info.sequence_column.empty()) rules.usual = info.sequence_column;
  rules.times = [model](const Table& steps) { return step_times(state_of(model), steps); };
  return rules;
}

ModelData steps_for(const ModelInfo& model, const SequenceRules& rules, const Table& rows,
                    const Listener& listener) {
  RowOrder order = gathering(rows, rules);
  const Table steps = rules.in_sequences(order.sorted(rows));
  if (steps.groups() == nullptr && !model.sequence_column.empty()) {
    refuse_unnamed(model, steps);
    if (model.per_sequence) {
      listener.warn({fmt::format("{}: there is no column {}, so all rows are one sequence",
                                 steps.place(), quote(model.sequence_column))});
    }
  }
  return {steps, steps, std::move(order)};
}

ModelData trees_for(const ModelInfo& model, const DataFiles& file, const ReadPlan& plan,
                    const Listener& listener, const ModelReading& reading) {
  if (!is_table_file(file.paths[0])) {
    const Dataset trees = read_trees(file.paths[0]);
    return {trees.targets, trees.inputs};
  }
  FileBlock whole;
  const Table& table = whole.table = read_whole(file, plan, listener, &whole.report);
  if (reading.see) reading.see(whole);
  return {table,
          trees_in(table, model.sequence_column.empty() ? table[0].name() : model.sequence_column)};
}

ReadPlan plan_for_cases(const ModelInfo& info, const DataFiles& data, ReadPlan plan,
                        const Listener& listener) {
  plan.others = Wanted::anything;
  plan.keep_empty_rows = false;
  if (info.task == Task::classification)
    add_columns(plan.categorical, data.target.empty() ? info.targets : data.target);
  plan.takes_cases = !data.wide && data.sequence.empty() && info.file.steps.empty();
  plan = with_types_of(info, std::move(plan), listener.warn);
  if (info.file.steps.empty()) plan.name_columns = {};
  plan.expected.insert(plan.expected.end(), info.file.steps.begin(), info.file.steps.end());
  return plan;
}

// Whatever their form. `hand_over` is as for `read_blocks`.
void read_case_blocks(const Model& model, const DataFiles& data, ReadPlan plan,
                      const Listener& listener, const ModelReading& reading,
                      const std::function<void(ModelData, bool)>& hand_over) {
  const ModelInfo& info = model.info();
  std::vector<std::string> beside = plan.amounts;
  beside.insert(beside.end(), data.target.begin(), data.target.end());
  plan = plan_for_cases(info, data, std::move(plan), listener);
  SequenceRules rules{.column = data.sequence, .separate_files = data.separate_files};
  if (!info.sequence_column.empty()) rules.usual = info.sequence_column;
  plan.categorical.push_back(data.sequence.empty() ? rules.usual : data.sequence);
  FileBlocks blocks(data.paths, plan, {.warn = listener.warn, .monitor = listener.monitor});
  WholeSequences sequences(rules);
  CaseForm form = CaseForm::lines;
  while (const std::optional<FileBlock> block = blocks.next()) {
    if (block->table.rows() > 0) form = form_of_cases(data, rules, *block, info.file.steps);
    if (reading.see) reading.see(*block);
    beside.push_back(block->report.target);
    const bool steps = form == CaseForm::steps;
    const std::vector<Table> ready = steps ? sequences.take(*block) : std::vector{block->table};
    for (const Table& rows : ready) {
      if (rows.rows() == 0) continue;
      const Table all =
          cases_for(info, form, rules, steps ? gathering(rows, rules).sorted(rows) : rows, beside);
      hand_over({all, channels_of(all)}, block->last && ready.size() == 1);
    }
    beside.pop_back();
    if (listener.monitor && !block->last) listener.monitor("predicting", block->done);
  }
}

// `hand_over` is told whether a part is the last.
void read_blocks(const Model& model, const DataFiles& data, const ReadPlan& plan,
                 const Listener& listener, const ModelReading& reading, bool steps,
                 const std::function<void(ModelData, bool)>& hand_over) {
  constexpr BlockSizes kLongStart{64 << 20, 64 << 20};
  const ModelInfo& info = model.info();
  FileBlocks blocks(data.paths, with_types_of(info, plan, listener.warn),
                    {.sizes = reading.only_start ? kLongStart : BlockSizes(),
                     .warn = listener.warn,
                     .monitor = listener.monitor});
  const SequenceRules rules = rules_of(model, data, reading.one_piece);
  WholeSequences sequences(rules);
  while (const std::optional<FileBlock> block = blocks.next()) {
    if (block->table.rows() > 0) check_columns(data, block->table);
    if (reading.see) reading.see(*block);
    const std::vector<Table> ready = steps ? sequences.take(*block) : std::vector{block->table};
    for (const Table& rows : ready) {
      if (rows.rows() == 0) continue;
      hand_over(steps ? steps_for(info, rules, rows, listener) : ModelData{rows, rows},
                block->last && ready.size() == 1);
      if (reading.only_start) return;
    }
    if (listener.monitor && !block->last) listener.monitor("predicting", block->done);
  }
}

}  // namespace

void read_for_model(const Model& model, const DataFiles& data, const ReadPlan& plan,
                    const Listener& listener, const std::function<void(const ModelData&)>& visit,
                    const ModelReading& reading) {
  const ModelInfo& info = model.info();
  const Takes takes = method_of(info.options)->takes;
  bool started = false;
  const auto hand_over = [&](ModelData part, bool last) {
    part.whole = !std::exchange(started, true) && last;
    if (part.whole) part.monitor = listener.monitor;
    visit(part);
  };
  if (takes == Takes::trees) {
    for (const std::string& path : data.paths)
      hand_over(trees_for(info, {.paths = {path}, .read = data.read}, plan, listener, reading),
                true);
    return;
  }
  if (state_of(model).encoder.takes_series()) {
    read_case_blocks(model, data, plan, listener, reading, hand_over);
  } else if (data.wide || (takes != Takes::sequences && !data.sequence.empty())) {
    fail<UsageError>("{}, but this model's `method` is {}",
                     data.wide ? "`wide` is for convolutions" : "`sequence` is for reservoirs",
                     method_kind(info.options).name);
  } else {
    read_blocks(model, data, plan, listener, reading, takes == Takes::sequences, hand_over);
  }
  if (!started) fail<DataError>("{}: there are no rows", files_name(data.paths));
}

}  // namespace randlearn::files
