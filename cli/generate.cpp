#include "randlearn/generate.h"

#include "command.h"
#include "core/fail.h"
#include "core/option_access.h"
#include "core/text.h"
#include "output.h"
#include "values.h"

namespace randlearn::cli {
namespace {

class Generate {
 public:
  explicit Generate(Arguments& arguments) {
    arguments.required("NAME", name_, "The problem: friedman.");
    arguments.required("--rows", rows_, "The number of rows.");
    arguments.optional("--inputs", inputs_, "The number of inputs. Only the first 5 matter.");
    arguments.optional("--noise", noise_, "The standard deviation of the noise on the target.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.option("random_state", options_);
  }

  void run() const {
    if (name_ != "friedman") {
      fail<UsageError>("unknown problem {}; {}", quote(name_), suggest(name_, {"friedman"}));
    }
    const Index rows = count_of("--rows", rows_, 1, 1e15);
    FriedmanOptions friedman{.inputs = count_of("--inputs", inputs_, 5, 1e6),
                             .noise = number_of("--noise", noise_, 0, 1e100),
                             .seed = seed_option(options_)};
    const Index step = 1 + (1 << 18) / friedman.inputs;
    const Monitor monitor = output_ == "-" ? Monitor() : terminal_progress();
    CsvWriter out(output_);
    for (; friedman.first_row < rows; friedman.first_row += step) {
      if (monitor) {
        monitor("generating", static_cast<double>(friedman.first_row) / static_cast<double>(rows));
      }
      const Table table = generate_friedman(std::min(step, rows - friedman.first_row), friedman);
      if (friedman.first_row == 0) {
        for (const Column& column : table.columns()) out.cell(column.name());
        out.end_row();
      }
      for (Index row = 0; row < table.rows(); ++row) {
        for (const Column& column : table.columns()) out.cell(column.number(row));
        out.end_row();
      }
    }
    out.finish();
  }

 private:
  std::string name_;
  std::string rows_;
  std::string inputs_ = "10";
  std::string noise_ = "1";
  std::string output_ = "-";
  Options options_;
};

}  // namespace

Command generate_command() {
  return command_of<Generate>("generate", "Write a synthetic table as CSV, with the target last.");
}

}  // namespace randlearn::cli
