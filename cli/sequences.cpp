#include "sequences.h"

#include <utility>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/forest.h"
#include "data/join.h"
#include "data/split.h"
#include "input.h"
#include "output.h"
#include "randlearn/trees.h"

namespace randlearn::cli {

void declare_sequence(Arguments& arguments, std::string& column) {
  arguments.optional("--sequence", column,
                     "For a reservoir, the column that names each row's sequence.\nBy default the "
                     "one called sequence, or the model's own.");
}

Table in_sequences(const Table& table, const std::string& column, const std::string& usual) {
  if (!column.empty()) return table.in_sequences_by(column_names(table, {column}).at(0));
  return table.find(usual) ? table.in_sequences_by(usual) : table;
}

Table WholeSequences::take(const Table& block, bool ends_file) {
  if (block.rows() == 0) return ends_file ? std::exchange(held_, {}) : block;
  Table rows = held_.rows() > 0 ? join_tables(std::array{std::exchange(held_, {}), block}) : block;
  const std::optional<Index> col =
      rows.find(column_.empty() ? usual_ : column_names(rows, {column_}).at(0));
  if (ends_file || (!col && !one_sequence_)) return rows;
  Index first = 0;
  if (col) {
    const Column names = rows[*col].to_categories();
    first = rows.rows() - 1;
    while (first > 0 && names.code(first - 1) == names.code(first)) --first;
  }
  held_ = row_range(rows, first, rows.rows() - first);
  return row_range(rows, 0, first);
}

std::string sequence_column_of(const ModelInfo& model) {
  return model.sequence_column.empty() ? "sequence" : model.sequence_column;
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

ModelData::ModelData(const ModelInfo& model, const std::string& path, const ReadFlags& flags,
                     const ReadPlan& plan, const std::string& column) {
  const std::string_view method = word_option(model.options, "method");
  if (method == "tree-esn" && !is_table_file(path)) {
    Dataset trees = read_trees(path);
    inputs = std::move(trees.inputs);
    columns = std::move(trees.targets);
  } else if (method == "tree-esn") {
    columns = flags.read(path, plan);
    inputs = trees_in(columns,
                      model.sequence_column.empty() ? columns[0].name() : model.sequence_column);
  } else {
    *this = {model, flags.read_for(model, path, plan), column};
  }
}

ModelData::ModelData(const ModelInfo& model, Table rows, const std::string& column)
    : inputs(std::move(rows)) {
  const std::string_view method = word_option(model.options, "method");
  if (is_among(method, reservoir_methods())) {
    inputs = in_sequences(inputs, column, sequence_column_of(model));
  } else if (!column.empty()) {
    fail<UsageError>("--sequence is for reservoirs, but this model's `method` is {}", method);
  }
  columns = inputs;
  if (model.per_sequence && inputs.groups() == nullptr && !model.sequence_column.empty()) {
    warn({fmt::format("{}: there is no column {}, so all rows are one sequence", inputs.place(),
                      quote(model.sequence_column))});
  }
}

}  // namespace randlearn::cli
