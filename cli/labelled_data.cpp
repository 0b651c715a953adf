#include "labelled_data.h"

#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/row_times.h"
#include "data/split.h"
#include "model/envelope.h"
#include "output.h"
#include "randlearn/trees.h"
#include "sequences.h"

namespace randlearn::cli {
namespace {

bool is_in_time(const Options& options) { return word_option(options, "validation") == "time"; }

}  // namespace

LabelledData::LabelledData(Arguments& arguments, bool several) : flags_(arguments, true) {
  if (several) {
    arguments.several("DATA", paths_, "Data files with the same columns, or - for standard input.");
  } else {
    arguments.required("DATA", paths_.emplace_back(), "A data file, or - for standard input.");
  }
  arguments.repeated("--target", targets_,
                     "The column to predict, by name or by position from 1.\nRepeat it, or give "
                     "a list, for several. Required, but for ARFF, LIBSVM and trees.");
  arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
  arguments.repeated("--sample-weight", weights_, "The column that holds each row's importance.");
}

void LabelledData::declare_groups(Arguments& arguments) {
  arguments.repeated("--group", groups_,
                     "For auto, a column whose rows of one value are held out together.");
}

void LabelledData::declare_sequence(Arguments& arguments) {
  cli::declare_sequence(arguments, sequence_);
  declare_separate_files(arguments, separate_files_);
}

ReadPlan LabelledData::plan(const Options& options) const {
  const std::string_view method = word_option(options, "method");
  const bool trees = method == "tree-esn";
  if (!sequence_.empty() && (trees || !is_among(method, reservoir_methods())))
    fail<UsageError>("--sequence needs a `method` of esn, r2sp or lsm");
  if (!groups_.empty() && method != "auto")
    fail<UsageError>("groups need a `method` of auto, not {}", method);
  ReadPlan plan = flags_.plan(options);
  if (trees) plan.others = Wanted::texts;
  // Dates that are no input may still give the order in time.
  add_columns(is_in_time(options) ? plan.were_categories : plan.unused, ignored_);
  add_columns(plan.labels, groups_);
  if (!sequence_.empty()) add_columns(plan.categorical, {sequence_});
  if (options["task"] == OptionValue("classification")) {
    add_columns(plan.labels, targets_.empty() ? std::vector<std::string>{"label"} : targets_);
  } else if (trees) {
    add_columns(plan.open, targets_);
  }
  add_columns(plan.amounts, weights_);
  return plan;
}

ReadPlan LabelledData::plan_for(const ModelInfo& model, const Options& options) const {
  ReadPlan typed = with_types_of(model, plan(options));
  typed.may_be_empty = true;
  if (model.task == Task::regression) add_columns(typed.amounts, model.targets);
  // Two numbers were taken for classes only as a guess, which a third must not extend.
  if (model.task != Task::regression && model.label_type != LabelType::number)
    add_columns(typed.labels, model.targets);
  return typed;
}

Dataset LabelledData::in_roles(const Table& table, const std::string& named,
                               const Options& options) const {
  const std::string_view method = word_option(options, "method");
  flags_.check_columns(table);
  if (targets_.empty() && named.empty())
    fail<UsageError>("--target is required; {}", suggest("", table.names()));
  const std::vector<std::string> targets =
      targets_.empty() ? std::vector{named} : column_names(table, targets_);
  const std::vector<std::string> weights = column_names(table, weights_);
  std::vector<std::string> others = column_names(table, ignored_);
  others.insert(others.end(), targets.begin(), targets.end());
  others.insert(others.end(), weights.begin(), weights.end());
  const std::vector<std::string> groups = column_names(table, groups_);
  others.insert(others.end(), groups.begin(), groups.end());
  static_cast<void>(table.select(others));  // refuses a column with two roles
  Dataset data{table.drop(others), table.select(targets), table.select(weights),
               table.select(groups)};
  if (is_in_time(options) && !find_times(data.inputs)) {
    const Table ignored = table.select(column_names(table, ignored_));
    if (const std::optional<RowTimes> times = find_times(ignored))
      return take_rows(data, time_order(ignored, *times, {table.rows()}));
  }
  if (!is_among(method, reservoir_methods())) return data;
  if (method != "tree-esn") {
    data.inputs =
        in_sequences(data.inputs, sequence_.empty() ? "" : column_names(table, {sequence_}).at(0));
    return data;
  }
  if (data.inputs.cols() != 1)
    fail<UsageError>(
        "{}: the trees must be the only input column, but there are {}; leave the others out with "
        "--ignore",
        table.place(), data.inputs.cols());
  data.inputs = trees_in(table, data.inputs[0].name());
  return data;
}

Dataset LabelledData::read(const Options& options, FileHabits* habits) const {
  const ReadPlan reading = plan(options);
  const std::string& path = paths_[0];
  if (word_option(options, "method") == "tree-esn" && !is_table_file(path)) {
    if (!targets_.empty() || !ignored_.empty() || !weights_.empty())
      fail<UsageError>(
          "{}: a file of trees has no columns to name; a table's name must end in .csv", path);
    Dataset data = read_trees(path);
    if (data.targets.cols() == 0)
      fail<DataError>("{}: the trees have no targets; write each as target:tree",
                      data.inputs.place());
    return data;
  }
  ReadReport file;
  const Table table = flags_.read(path, reading, &file);
  if (habits != nullptr) *habits = {table.names(), reading.missing, file.decimal == ','};
  return in_roles(table, file.target, options);
}

std::string LabelledData::as_typed() const {
  const std::string& path = paths_[0];
  return shell_word(path.size() > 1 && path.starts_with('-') ? "./" + path : path) +
         flags_as_typed();
}

std::string LabelledData::flags_as_typed() const {
  return shell_flags("--target", targets_) + shell_flags("--ignore", ignored_) +
         shell_flags("--sample-weight", weights_) + shell_flags("--group", groups_) +
         (sequence_.empty() ? "" : shell_flags("--sequence", {sequence_})) +
         (separate_files_ ? " --separate-files" : "") + flags_.as_typed();
}

std::string LabelledData::saved() const {
  std::map<std::string, std::vector<std::string>> values = flags_.values();
  values.insert({{"--target", targets_},
                 {"--ignore", ignored_},
                 {"--sample-weight", weights_},
                 {"--sequence", {sequence_}}});
  if (separate_files_) values["--separate-files"] = {};
  return json_text(values);
}

void LabelledData::restore(const std::string& saved, const std::string& source) try {
  const std::map<std::string, std::vector<std::string>> values = nlohmann::json::parse(saved);
  targets_ = values.at("--target");
  ignored_ = values.at("--ignore");
  weights_ = values.at("--sample-weight");
  sequence_ = values.at("--sequence").at(0);
  separate_files_ = values.contains("--separate-files");
  flags_.set_values(values);
} catch (const std::exception&) {
  fail<DataError>("{}: the file is damaged: its flags cannot be read", source);
}

}  // namespace randlearn::cli
