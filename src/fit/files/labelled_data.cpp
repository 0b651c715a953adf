#include "fit/files/labelled_data.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/forest.h"
#include "data/row_times.h"
#include "data/split.h"
#include "fit/files/whole_sequences.h"
#include "randlearn/trees.h"

namespace randlearn::files {

ReadPlan labelled_plan(const DataFiles& data, const Method& method) {
  const auto takes_steps = [](const Method& one) {
    return one.takes == Takes::sequences || one.takes_series;
  };
  if (data.paths.empty()) fail<UsageError>("there is no data file");
  if (!data.sequence.empty() && !takes_steps(method))
    fail<UsageError>("`sequence` needs a `method` of {}", one_of(methods_that(takes_steps)));
  if (data.wide && (!method.takes_series || !data.sequence.empty()))
    fail<UsageError>("`wide` needs a `method` of convolution, and no `sequence`");
  if (!data.group.empty()) method.refuse_groups();
  ReadPlan plan = read_plan_of(data, method.given);
  plan.takes_cases =
      method.takes_series && !data.wide && data.sequence.empty() && data.target.empty();
  if (plan.takes_cases && method.targets.task == Task::regression)
    plan.amounts.emplace_back("label");
  if (method.takes == Takes::trees) plan.others = Wanted::texts;
  // Dates that are no input may still give the order in time.
  add_columns(method.in_time ? plan.were_categories : plan.unused, data.ignore);
  add_columns(plan.labels, data.group);
  if (!data.sequence.empty()) add_columns(plan.categorical, {data.sequence});
  if (method.targets.task == Task::classification) {
    add_columns(plan.labels, data.target.empty() ? std::vector<std::string>{"label"} : data.target);
  } else if (method.takes == Takes::trees) {
    add_columns(plan.open, data.target);
  }
  add_columns(plan.amounts, data.sample_weight);
  if (!data.exposure.empty()) add_columns(plan.amounts, {data.exposure});
  return plan;
}

Dataset in_roles(const DataFiles& data, const Table& table, const std::string& named,
                 const Method& method) {
  check_columns(data, table);
  if (data.target.empty() && named.empty())
    fail<UsageError>("`target` is required; {}", suggest("", table.names()));
  const std::vector<std::string> targets =
      data.target.empty() ? std::vector{named} : column_names(table, data.target);
  const std::vector<std::string> weights = column_names(table, data.sample_weight);
  std::vector<std::string> others = column_names(table, data.ignore);
  others.insert(others.end(), targets.begin(), targets.end());
  others.insert(others.end(), weights.begin(), weights.end());
  const std::vector<std::string> groups = column_names(table, data.group);
  others.insert(others.end(), groups.begin(), groups.end());
  const Table exposure = exposure_in(table, data.exposure);
  if (exposure.cols() > 0) others.push_back(exposure[0].name());
  static_cast<void>(table.select(others));  // refuses a column with two roles
  Dataset rows{table.drop(others), table.select(targets), table.select(weights),
               table.select(groups), exposure};
  if (method.in_time && !find_times(rows.inputs)) {
    const Table ignored = table.select(column_names(table, data.ignore));
    if (const std::optional<RowTimes> times = find_times(ignored))
      return take_rows(rows, time_order(ignored, *times, {table.rows()}));
  }
  if (method.takes == Takes::sequences) {
    const SequenceRules rules{data.sequence.empty() ? "" : column_names(table, {data.sequence})[0]};
    rows.inputs = rules.in_sequences(rows.inputs);
  }
  if (method.takes != Takes::trees) return rows;
  if (rows.inputs.cols() != 1)
    fail<UsageError>(
        "{}: the trees must be the only input column, but there are {}; leave the others out with "
        "`ignore`",
        table.place(), rows.inputs.cols());
  rows.inputs = trees_in(table, rows.inputs[0].name());
  return rows;
}

Dataset read_labelled(const DataFiles& data, const Method& method, const Listener& listener,
                      FileHabits& habits) {
  const ReadPlan plan = labelled_plan(data, method);
  if (data.paths.size() > 1)
    fail<UsageError>("growth, trees and a study take one file, not {}", data.paths.size());
  const std::string& path = data.paths[0];
  if (method.takes == Takes::trees && !is_table_file(path)) {
    if (!data.target.empty() || !data.ignore.empty() || !data.sample_weight.empty())
      fail<UsageError>(
          "{}: a file of trees has no columns to name; a table's name must end in .csv", path);
    Dataset trees = read_trees(path);
    if (trees.targets.cols() == 0)
      fail<DataError>("{}: the trees have no targets; write each as target:tree",
                      trees.inputs.place());
    return trees;
  }
  ReadReport file;
  const Table table = read_whole(data, plan, listener, &file);
  habits = {table.names(), plan.missing, file.decimal == ','};
  return in_roles(data, table, file.target, method);
}

bool is_table_file(const std::string& path) {
  std::string name = lower_case(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".csv") || name.ends_with(".arff") || is_converted(path);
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

}  // namespace randlearn::files

randlearn::Dataset randlearn::read_dataset(const DataFiles& data, const Options& options,
                                           const Listener& listener) {
  FileHabits unused;
  return files::read_labelled(data, *method_of(changed(options, {})), listener, unused);
}
