#include "randlearn/fit.h"

#include <chrono>

#include "core/fail.h"
#include "input.h"
#include "output.h"
#include "report.h"

namespace randlearn::cli {
namespace {

class Fit {
 public:
  explicit Fit(Arguments& arguments) {
    arguments.required("DATA", data_, "A CSV file with a header, or - for standard input.");
    arguments.required("--target", targets_,
                       "The column to predict, by name or by position from 1.\nRepeat it, or give "
                       "a list, for several.");
    arguments.required("-o,--output", output_, "The model file to write.");
    arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
    arguments.repeated("--sample-weight", weights_, "The column that holds each row's importance.");
    declare_missing(arguments, csv_);
    declare_categorical(arguments, csv_);
    declare_json(arguments, json_);
    for (const OptionInfo& option : describe_options()) arguments.option(option.name, options_);
  }

  void run() const {
    if (output_ == "-") fail<UsageError>("standard output takes the report, so give -o a file");
    refuse_overwriting(output_, {data_});
    OutputFile file(output_);  // so that a bad path shows before the work
    std::vector<std::string> as_text = ignored_;
    if (options_["task"] == OptionValue("classification")) {
      as_text.insert(as_text.end(), targets_.begin(), targets_.end());
    }
    const Dataset data = split(read_table(data_, csv_, as_text));

    const auto start = std::chrono::steady_clock::now();
    const Model model = fit(data, options_, terminal_progress());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    file.write(model.to_bytes());
    file.commit();

    warn(model.info().report.warnings);
    Report report = fit_report(model.info());
    report["fit_seconds"] = elapsed.count();
    print(report, json_);
  }

 private:
  [[nodiscard]] Dataset split(const Table& table) const {
    const std::vector<std::string> targets = column_names(table, targets_);
    const std::vector<std::string> weights = column_names(table, weights_);
    std::vector<std::string> others = column_names(table, ignored_);
    others.insert(others.end(), targets.begin(), targets.end());
    others.insert(others.end(), weights.begin(), weights.end());
    static_cast<void>(table.select(others));  // refuses a column with two roles
    return {table.drop(others), table.select(targets), table.select(weights)};
  }

  std::string data_;
  std::string output_;
  std::vector<std::string> targets_;
  std::vector<std::string> ignored_;
  std::vector<std::string> weights_;
  CsvOptions csv_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command fit_command() { return command_of<Fit>("fit", "Train a model on a table."); }

}  // namespace randlearn::cli
