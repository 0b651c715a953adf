#include "randlearn/evaluate.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/targets.h"
#include "input.h"
#include "output.h"
#include "report.h"
#include "sequences.h"

namespace randlearn::cli {
namespace {

class Evaluate {
 public:
  explicit Evaluate(Arguments& arguments) : flags_(arguments, false) {
    arguments.required("MODEL", model_, "A model file.");
    arguments.required("DATA", data_,
                       "A data file with inputs and targets, or - for standard input.");
    arguments.repeated("--target", targets_,
                       "The target column, if the model knows it by another name.\nIf it knows "
                       "none, the last is taken.");
    arguments.repeated("--sample-weight", weights_, "The column that holds each row's importance.");
    declare_sequence(arguments, sequence_);
    declare_json(arguments, json_);
    arguments.option("device", options_);
    arguments.option("n_jobs", options_);
  }

  void run() const {
    const Model model = Model::load(model_);
    const ModelInfo& info = model.info();
    ReadPlan plan = flags_.plan(options_);
    const bool regression = info.task == Task::regression;
    if (!regression || !targets_.empty() || !info.targets[0].empty()) plan.others = Wanted::texts;
    add_columns(plan.amounts, weights_);
    if (regression) add_columns(plan.amounts, targets_.empty() ? info.targets : targets_);
    const ModelData file(model, data_, flags_, plan, sequence_);
    const Table& table = file.columns;
    const bool trees = info.options["method"] == OptionValue("tree-esn");
    const std::vector<std::string> targets = target_names(info, table);
    const std::vector<std::string> weights = column_names(table, weights_);
    const Dataset data{trees ? file.inputs : table.drop(targets).drop(weights),
                       table.select(targets), table.select(weights)};
    warn(model.check_inputs(data.inputs));
    RowSet rows{table.rows()};
    const std::string gaps = info.report.sequences > 0 ? "" : drop_untargeted(data.targets, rows);
    Report report = {{"rows", rows.count}};
    if (!gaps.empty()) {
      warn({gaps});
      report["rows_without_target"] = table.rows() - rows.count;
    }
    if (!trees && table.groups() != nullptr) report["sequences"] = table.groups()->count();
    if (!info.per_sequence && info.report.washout) report["washout"] = *info.report.washout;
    std::vector<std::string> warnings;
    for (const auto& [name, value] :
         evaluate(model, data, options_, terminal_progress(), &warnings))
      report[name] = value;
    report["weighted"] = !weights.empty();
    warn(warnings);
    print(report, json_);
  }

 private:
  [[nodiscard]] std::vector<std::string> target_names(const ModelInfo& info,
                                                      const Table& table) const {
    if (!targets_.empty()) return column_names(table, targets_);
    std::vector<std::string> names = info.targets;
    for (Index k = 0; k < std::ssize(names); ++k) {
      const Index position = table.cols() - std::ssize(names) + k;
      if (names[k].empty() && position >= 0) names[k] = table[position].name();
      if (!table.find(names[k])) {
        fail<DataError>(
            "{}: the target column {} is missing; add it, or name another with --target",
            table.place(), quote(names[k]));
      }
    }
    return names;
  }

  std::string model_;
  std::string data_;
  std::vector<std::string> targets_;
  std::vector<std::string> weights_;
  std::string sequence_;
  ReadFlags flags_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command evaluate_command() {
  return command_of<Evaluate>("evaluate", "Measure a model's error on a table with targets.");
}

}  // namespace randlearn::cli
