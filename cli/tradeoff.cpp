#include <filesystem>

#include "core/fail.h"
#include "core/option_access.h"
#include "labelled_data.h"
#include "output.h"
#include "report.h"
#include "tradeoff_page.h"
#include "values.h"

namespace randlearn::cli {
namespace {

void add_spread(Report& row, const std::string& name, const Spread& spread) {
  row[name] = spread.median;
  row[name + "_q1"] = spread.low;
  row[name + "_q3"] = spread.high;
  row[name + "_mean"] = spread.mean;
}

Report numbers_of(const Standing& standing, const std::string& data) {
  const Options& options = standing.contestant.options;
  const std::optional<Index> sketch_size = integer_option(options, "sketch_size");
  Report row = {
      {"model", standing.contestant.series},
      {"method", word_option(options, "method")},
      {"neurons", integer_option(options, "n_neurons").value()},
      {"sketch", has_option(options, "sketch") ? Report(word_option(options, "sketch")) : Report()},
      {"sketch_size", sketch_size ? Report(*sketch_size) : Report()}};
  add_spread(row, "test_error", standing.error);
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost)
    add_spread(row, kCosts[cost], standing.costs[cost]);
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost)
    row[std::string(kCosts[cost]) + "_front"] = standing.on_front[cost];
  row["command"] = fit_command_line(data, standing.contestant);
  return row;
}

void write_rows(CsvWriter& out, const Report& rows) {
  for (const auto& field : rows[0].items()) out.cell(field.key());
  out.end_row();
  for (const Report& row : rows) {
    for (const Report& value : row) {
      if (value.is_string()) {
        out.cell(value.get_ref<const std::string&>());
      } else {
        out.cell(value.is_null() ? "" : value.dump());
      }
    }
    out.end_row();
  }
  out.finish();
}

class Tradeoff {
 public:
  explicit Tradeoff(Arguments& arguments) : data_(arguments) {
    const auto help = [](const char* text) { return wrapped(text, 66); };
    arguments.required("-o,--output", output_, "The HTML page to write.");
    arguments.optional("--csv", csv_, "A file for the same numbers, with a row for each model.");
    declare_json(arguments, json_);
    arguments.optional("--methods", sweep_.methods,
                       help("The methods of fit to compare, between commas. By default all, unless "
                            "there is a variant."));
    arguments.repeated(
        "--variant", sweep_.variants,
        help("One more kind of model, as a name and flags: \"plain: --alpha 0\". Repeatable."));
    arguments.optional("--neurons", sweep_.neurons, "The widths of the hidden layer.");
    arguments.optional("--sketch-sizes", sweep_.sketch_sizes,
                       help("Sketch sizes for Compressive ELMs, or none. By default 50,200, if elm "
                            "is among the methods."));
    arguments.optional("--sketches", sweep_.sketches, "The kinds of sketch. By default gaussian.");
    arguments.optional("--repeats", repeats_, "The number of random splits.");
    arguments.optional("--train-rows", train_rows_,
                       help("The rows to train on; the others test. By default two thirds."));
    arguments.optional("--time-limit", seconds_,
                       help("Seconds after which the report is written from what is done."));
    declare_options(arguments, learning_methods(), sweep_.shared,
                    {"n_neurons", "biases", "sketch", "sketch_size"});
  }

  void run() const {
    const std::vector<Contestant> contestants = list_contestants(sweep_);
    RaceRules rules{.repeats = count_of("--repeats", repeats_, 1, 1e6),
                    .seconds = number_of("--time-limit", seconds_, 1e-3, 1e9)};
    if (!train_rows_.empty()) rules.train_rows = count_of("--train-rows", train_rows_, 2, 1e15);
    if (output_ == "-" || csv_ == "-" || csv_ == output_) {
      fail<UsageError>(
          "standard output takes the summary, so -o and --csv each need a file of their own");
    }
    refuse_overwriting(output_, data_.paths());
    refuse_overwriting(csv_, data_.paths());
    OutputFile page(output_);  // so that a bad path shows before the work
    std::optional<CsvWriter> csv;
    if (!csv_.empty()) csv.emplace(csv_);

    const RaceResult result =
        run_race(data_.read(sweep_.shared), contestants, sweep_.shared, rules, terminal_progress());
    page.write(
        tradeoff_page(result, std::filesystem::path(data_.name()).filename(), data_.as_typed()));
    page.commit();
    Report rows;
    for (const Standing& standing : result.standings)
      rows.push_back(numbers_of(standing, data_.as_typed()));
    if (csv) write_rows(*csv, rows);
    warn(result.data.report.warnings);
    warn(result.notes);
    print(summary(result, rows), json_);
  }

 private:
  [[nodiscard]] Report summary(const RaceResult& result, const Report& rows) const {
    const bool regression = result.data.task == Task::regression;
    Report report = {{"task", regression ? "regression" : "classification"},
                     {"targets", result.data.targets},
                     {"metric", regression ? "mse" : "error_rate"},
                     {"train_rows", result.train_rows},
                     {"test_rows", result.test_rows},
                     {"splits", result.splits},
                     {"threads", result.threads}};
    if (json_) {
      report["notes"] = result.notes;
      report["models"] = rows;
      return report;
    }
    for (const Standing* standing : front_of(result, 0)) {
      report["front of training time"].push_back({{"test_error", standing->error.median},
                                                  {"fit_seconds", standing->costs[0].median},
                                                  {"flags", standing->contestant.flags()}});
    }
    return report;
  }

  LabelledData data_;
  std::string output_;
  std::string csv_;
  Sweep sweep_{.neurons = "10,30,100,300,1000"};
  std::string repeats_ = "5";
  std::string train_rows_;
  std::string seconds_ = "60";
  bool json_ = false;
};

}  // namespace

Command tradeoff_command() {
  return command_of<Tradeoff>("tradeoff",
                              "Find which model gives the best accuracy soonest, as an HTML page.");
}

}  // namespace randlearn::cli
