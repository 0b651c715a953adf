#include "labelled_data.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "output.h"
#include "randlearn/trees.h"
#include "sequences.h"

namespace randlearn::cli {

LabelledData::LabelledData(Arguments& arguments) : flags_(arguments, true) {
  arguments.required("DATA", path_, "A data file, or - for standard input.");
  arguments.repeated("--target", targets_,
                     "The column to predict, by name or by position from 1.\nRepeat it, or give "
                     "a list, for several. Required, but for ARFF, LIBSVM and trees.");
  arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
  arguments.repeated("--sample-weight", weights_, "The column that holds each row's importance.");
}

void LabelledData::declare_roles(Arguments& arguments) {
  arguments.repeated("--group", groups_,
                     "For auto, a column whose rows of one value are held out together.");
  declare_sequence(arguments, sequence_);
}

Dataset LabelledData::read(const Options& options, FileHabits* habits) const {
  const std::string_view method = word_option(options, "method");
  const bool trees = method == "tree-esn";
  const bool sequences = !trees && is_among(method, reservoir_methods());
  if (!sequences && !sequence_.empty())
    fail<UsageError>("--sequence needs a `method` of esn, r2sp or lsm");
  if (trees && !is_table_file(path_)) {
    if (!targets_.empty() || !ignored_.empty() || !weights_.empty())
      fail<UsageError>(
          "{}: a file of trees has no columns to name; a table's name must end in .csv", path_);
    Dataset data = read_trees(path_);
    if (data.targets.cols() == 0)
      fail<DataError>("{}: the trees have no targets; write each as target:tree",
                      data.inputs.place());
    return data;
  }
  ReadPlan plan = flags_.plan(options);
  if (trees) plan.others = Wanted::texts;
  add_columns(plan.categorical, ignored_);
  add_columns(plan.labels, groups_);
  if (!sequence_.empty()) add_columns(plan.categorical, {sequence_});
  if (options["task"] == OptionValue("classification")) {
    add_columns(plan.labels, targets_.empty() ? std::vector<std::string>{"label"} : targets_);
  } else if (trees) {
    add_columns(plan.open, targets_);
  }
  add_columns(plan.numeric, weights_);
  ReadReport file;
  const Table table = flags_.read(path_, plan, &file);
  if (targets_.empty() && file.target.empty())
    fail<UsageError>("--target is required; {}", suggest("", table.names()));
  if (habits != nullptr) *habits = {table.names(), plan.missing, file.decimal == ','};
  const std::vector<std::string> targets =
      targets_.empty() ? std::vector{file.target} : column_names(table, targets_);
  const std::vector<std::string> weights = column_names(table, weights_);
  std::vector<std::string> others = column_names(table, ignored_);
  others.insert(others.end(), targets.begin(), targets.end());
  others.insert(others.end(), weights.begin(), weights.end());
  const std::vector<std::string> groups = column_names(table, groups_);
  others.insert(others.end(), groups.begin(), groups.end());
  static_cast<void>(table.select(others));  // refuses a column with two roles
  Dataset data{table.drop(others), table.select(targets), table.select(weights),
               table.select(groups)};
  if (sequences)
    data.inputs =
        in_sequences(data.inputs, sequence_.empty() ? "" : column_names(table, {sequence_}).at(0));
  if (!trees) return data;
  if (data.inputs.cols() != 1)
    fail<UsageError>(
        "{}: the trees must be the only input column, but there are {}; leave the others out with "
        "--ignore",
        table.place(), data.inputs.cols());
  data.inputs = trees_in(table, data.inputs[0].name());
  return data;
}

std::string LabelledData::as_typed() const {
  std::string text = shell_word(path_.size() > 1 && path_.starts_with('-') ? "./" + path_ : path_);
  return text + shell_flags("--target", targets_) + shell_flags("--ignore", ignored_) +
         shell_flags("--sample-weight", weights_) + flags_.as_typed();
}

}  // namespace randlearn::cli
