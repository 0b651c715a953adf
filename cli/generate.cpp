#include "randlearn/generate.h"

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "output.h"

namespace randlearn::cli {
namespace {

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

void write_friedman(CsvWriter& out, Index rows, FriedmanOptions friedman, const Monitor& monitor) {
  const Index step = 1 + (1 << 18) / friedman.inputs;
  for (; friedman.first_row < rows; friedman.first_row += step) {
    if (monitor)
      monitor("generating", static_cast<double>(friedman.first_row) / static_cast<double>(rows));
    write_table(out, generate_friedman(std::min(step, rows - friedman.first_row), friedman),
                friedman.first_row == 0);
  }
}

}  // namespace

void generate_command(Arguments& arguments) {
  const std::vector<std::string> problems = {"friedman", "narma10", "mackey-glass", "lorenz",
                                             "polynomial"};
  std::string name;
  std::string rows;
  std::optional<Index> inputs;
  std::optional<double> noise;
  std::optional<Index> degree;
  std::optional<Index> delay;
  std::string output = "-";
  Options options;
  arguments.required("NAME", name, "The problem: " + one_of(problems) + ".");
  arguments.required("--rows", rows, "The number of rows.");
  arguments.number("--inputs", inputs, whole(5, 1e6),
                   "For friedman, 10 by default. Only the first 5 matter.");
  arguments.number("--noise", noise, real(0, 1e100),
                   "For friedman, the deviation of the target's noise; 1 by default.");
  arguments.number("--degree", degree, whole(0, 100), "For polynomial; 5 by default.");
  arguments.number("--delay", delay, whole(1, 1000),
                   "For mackey-glass, 17 by default, and for polynomial, 3.");
  arguments.optional("-o,--output", output, kOutputHelp);
  arguments.option("random_state", options);
  arguments.parse();

  if (!contains(problems, name))
    fail<UsageError>("unknown problem {}; {}", quote(name), suggest(name, problems));
  const auto only_for = [&](const char* flag, const auto& value, const Methods& names) {
    if (value && !contains(names, name))
      fail<UsageError>("{} applies only to {}", flag, one_of(names));
  };
  only_for("--inputs", inputs, {"friedman"});
  only_for("--noise", noise, {"friedman"});
  only_for("--degree", degree, {"polynomial"});
  only_for("--delay", delay, {"mackey-glass", "polynomial"});
  const Index count = files::count_of("--rows", rows, 1, name == "friedman" ? 1e15 : 1e8);
  const std::uint64_t seed = std::get<Index>(options["random_state"]);
  const auto series = [&] {
    if (name == "narma10") return generate_narma10(count, seed);
    if (name == "lorenz") return generate_lorenz(count, seed);
    if (name == "mackey-glass") return generate_mackey_glass(count, seed, delay.value_or(17));
    return generate_polynomial(count, seed, degree.value_or(5), delay.value_or(3));
  };
  CsvWriter out(output);
  if (name == "friedman") {
    FriedmanOptions friedman{.seed = seed};
    friedman.inputs = inputs.value_or(friedman.inputs);
    friedman.noise = noise.value_or(friedman.noise);
    write_friedman(out, count, friedman, output == "-" ? Monitor() : terminal_progress());
  } else {
    write_table(out, series(), true);
  }
  out.finish();
}

}  // namespace randlearn::cli
