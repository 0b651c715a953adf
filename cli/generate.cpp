#include "randlearn/generate.h"

#include "command.h"
#include "core/fail.h"
#include "core/option_access.h"
#include "core/text.h"
#include "output.h"
#include "values.h"

namespace randlearn::cli {
namespace {

const std::vector<std::string>& problems() {
  static const std::vector<std::string> names = {"friedman", "narma10", "mackey-glass", "lorenz",
                                                 "polynomial"};
  return names;
}

void write_table(CsvWriter& out, const Table& table, bool header) {
  if (header) {
    for (const Column& column : table.columns()) out.cell(column.name());
    out.end_row();
  }
  for (Index row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns()) out.cell(column.number(row));
    out.end_row();
  }
}

class Generate {
 public:
  explicit Generate(Arguments& arguments) {
    arguments.required("NAME", name_, "The problem: " + one_of(problems()) + ".");
    arguments.required("--rows", rows_, "The number of rows.");
    arguments.optional("--inputs", inputs_,
                       "For friedman, 10 by default. Only the first 5 matter.");
    arguments.optional("--noise", noise_,
                       "For friedman, the deviation of the target's noise; 1 by default.");
    arguments.optional("--degree", degree_, "For polynomial; 5 by default.");
    arguments.optional("--delay", delay_,
                       "For mackey-glass, 17 by default, and for polynomial, 3.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.option("random_state", options_);
  }

  void run() const {
    if (!is_among(name_, problems()))
      fail<UsageError>("unknown problem {}; {}", quote(name_), suggest(name_, problems()));
    only_for("--inputs", inputs_, {"friedman"});
    only_for("--noise", noise_, {"friedman"});
    only_for("--degree", degree_, {"polynomial"});
    only_for("--delay", delay_, {"mackey-glass", "polynomial"});
    CsvWriter out(output_);
    if (name_ == "friedman") {
      write_friedman(out, count_of("--rows", rows_, 1, 1e15));
    } else {
      write_table(out, series(count_of("--rows", rows_, 1, 1e8)), true);
    }
    out.finish();
  }

 private:
  void only_for(std::string_view flag, const std::string& value,
                const std::vector<std::string>& names) const {
    if (!value.empty() && !is_among(name_, names))
      fail<UsageError>("{} applies only to {}", flag, one_of(names));
  }

  [[nodiscard]] Table series(Index rows) const {
    const std::uint64_t seed = seed_option(options_);
    const auto delay = [&](Index usual) {
      return delay_.empty() ? usual : count_of("--delay", delay_, 1, 1000);
    };
    if (name_ == "narma10") return generate_narma10(rows, seed);
    if (name_ == "lorenz") return generate_lorenz(rows, seed);
    if (name_ == "mackey-glass") return generate_mackey_glass(rows, seed, delay(17));
    return generate_polynomial(
        rows, seed, degree_.empty() ? 5 : count_of("--degree", degree_, 0, 100), delay(3));
  }

  void write_friedman(CsvWriter& out, Index rows) const {
    FriedmanOptions friedman{.seed = seed_option(options_)};
    if (!inputs_.empty()) friedman.inputs = count_of("--inputs", inputs_, 5, 1e6);
    if (!noise_.empty()) friedman.noise = number_of("--noise", noise_, 0, 1e100);
    const Index step = 1 + (1 << 18) / friedman.inputs;
    const Monitor monitor = output_ == "-" ? Monitor() : terminal_progress();
    for (; friedman.first_row < rows; friedman.first_row += step) {
      if (monitor)
        monitor("generating", static_cast<double>(friedman.first_row) / static_cast<double>(rows));
      write_table(out, generate_friedman(std::min(step, rows - friedman.first_row), friedman),
                  friedman.first_row == 0);
    }
  }

  std::string name_;
  std::string rows_;
  std::string inputs_;
  std::string noise_;
  std::string degree_;
  std::string delay_;
  std::string output_ = "-";
  Options options_;
};

}  // namespace

Command generate_command() {
  return command_of<Generate>("generate",
                              "Write a synthetic table or series as CSV, with the target last.");
}

}  // namespace randlearn::cli
