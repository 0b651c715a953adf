#include "sequences.h"

#include <utility>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/forest.h"
#include "input.h"
#include "model/model_state.h"
#include "output.h"
#include "randlearn/trees.h"

namespace randlearn::cli {
namespace {

// Rows without the model's column of sequences are one, unless another column could be that.
void refuse_unnamed(const ModelInfo& model, const Table& rows) {
  const auto is_known = [&](const std::string& name) {
    return is_among(name, model.targets) || is_among(name, model.file.columns) ||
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
        "--sequence {}, or remove it",
        rows.place(-1, col), quote(model.sequence_column), shell_word(names.name()));
  }
}

}  // namespace

void declare_sequence(Arguments& arguments, std::string& column) {
  arguments.optional("--sequence", column,
                     "For a reservoir, the column that names each row's sequence.\nBy default the "
                     "one called sequence, or the model's own.");
}

void declare_separate_files(Arguments& arguments, bool& separate) {
  arguments.flag("--separate-files", separate,
                 "Take sequences of one name in different files as different ones.");
}

Table in_sequences(const Table& table, const std::string& column, const std::string& usual) {
  if (!column.empty()) return table.in_sequences_by(column_names(table, {column}).at(0));
  return table.find(usual) ? table.in_sequences_by(usual) : table;
}

SequenceRules sequence_rules(const Model& model, const std::string& column) {
  const std::string& own = model.info().sequence_column;
  SequenceRules rules{.column = column, .one_piece = model.info().per_sequence};
  if (!own.empty()) rules.usual = own;
  rules.times = [model](const Table& steps) { return step_times(state_of(model), steps); };
  return rules;
}

bool is_table_file(const std::string& path) {
  std::string name = lower_case(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".csv") || name.ends_with(".arff");
}

Table trees_in(const Table& table, const std::string& column) {
  const Table cells = table.select({column});
  const Column texts = cells[0].to_categories();
  std::vector<std::string> trees;
  for (Index row = 0; row < cells.rows(); ++row) {
    if (texts.is_missing(row)) fail<DataError>("{}: the tree is missing", cells.place(row, 0));
    trees.push_back(texts.levels()[texts.code(row)]);
  }
  const Table nodes = parse_trees(trees, [&](Index row) { return cells.place(row, 0); });
  Groups groups = *nodes.groups();
  groups.column = column;
  return nodes.with_groups(std::move(groups));
}

ModelData::ModelData(const Model& model, const std::string& path, const ReadFlags& flags,
                     const ReadPlan& plan, const std::string& column) {
  const ModelInfo& info = model.info();
  const std::string_view method = word_option(info.options, "method");
  if (method == "tree-esn" && !is_table_file(path)) {
    Dataset trees = read_trees(path);
    inputs = std::move(trees.inputs);
    columns = std::move(trees.targets);
  } else if (method == "tree-esn") {
    columns = flags.read(path, plan);
    inputs =
        trees_in(columns, info.sequence_column.empty() ? columns[0].name() : info.sequence_column);
  } else {
    *this = {model, flags.read_for(info, path, plan), column};
  }
}

ModelData::ModelData(const Model& model, Table rows, const std::string& column)
    : inputs(std::move(rows)) {
  const ModelInfo& info = model.info();
  const std::string_view method = word_option(info.options, "method");
  if (is_among(method, reservoir_methods())) {
    const SequenceRules rules = sequence_rules(model, column);
    order = gathering(inputs, rules);
    inputs = in_sequences(order.sorted(inputs), column, rules.usual);
  } else if (!column.empty()) {
    fail<UsageError>("--sequence is for reservoirs, but this model's `method` is {}", method);
  }
  columns = inputs;
  if (inputs.groups() != nullptr || info.sequence_column.empty()) return;
  refuse_unnamed(info, inputs);
  if (info.per_sequence) {
    warn({fmt::format("{}: there is no column {}, so all rows are one sequence", inputs.place(),
                      quote(info.sequence_column))});
  }
}

}  // namespace randlearn::cli
