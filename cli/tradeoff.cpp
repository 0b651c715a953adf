#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "fit/files/outputs.h"
#include "fit/method.h"
#include "output.h"
#include "randlearn/report.h"
#include "report.h"
#include "report/command_line.h"

namespace randlearn::cli {
namespace {

void set_by_flag(Options& options, std::string_view flag, std::string_view value) {
  std::vector<std::string> flags;
  for (const OptionInfo& option : describe_options()) {
    if (option.name == "n_neurons") continue;
    flags.push_back(option.flag);
    if (option.flag != flag) continue;
    options.set(option.name, std::string(value));
    return;
  }
  fail<UsageError>("--variant cannot take {}; {}", quote(flag), suggest(flag, flags));
}

Contestant parse_variant(const std::string& text) {
  const std::size_t colon = text.find(": ");
  std::vector<std::string_view> words;
  if (colon != std::string::npos) words = split(std::string_view(text).substr(colon + 1), " ");
  std::erase(words, "");
  if (colon == 0 || words.empty() || words.size() % 2 != 0) {
    fail<UsageError>(
        "--variant takes a name and flags with values, such as \"plain: --alpha 0\", not {}",
        quote(text));
  }
  Contestant series{text.substr(0, colon), {{"method", "elm"}}};
  for (std::size_t i = 0; i < words.size(); i += 2)
    set_by_flag(series.options, words[i], words[i + 1]);
  return series;
}

Arguments::Take words_into(std::vector<std::string>& words) {
  return [&words](const std::string& text) {
    for (const std::string_view word : split(text, ",")) words.emplace_back(word);
  };
}

// Positive counts between commas, or "none".
template <class Counts>
Arguments::Take counts_into(Counts& counts, const char* flag) {
  return [&counts, flag](const std::string& text) {
    std::vector<Index> found;
    for (const std::string_view piece : split(text, ",")) {
      if (piece != "none") found.push_back(files::count_of(flag, std::string(piece), 1, 1e7));
    }
    counts = std::move(found);
  };
}

void write_rows(const std::string& path, const Report& rows) {
  CsvWriter out(path);
  for (const auto& field : rows[0].items()) out.cell(field.key());
  out.end_row();
  for (const Report& row : rows) {
    for (const Report& value : row) {
      if (value.is_string()) {
        out.cell(value.get_ref<const std::string&>());
      } else if (value.is_number_float()) {
        out.cell(value.get<double>());
      } else {
        out.cell(value.is_null() ? "" : value.dump());
      }
    }
    out.end_row();
  }
  out.finish();
}

}  // namespace

void tradeoff_command(Arguments& arguments) {
  DataFiles data;
  std::string page;
  std::string csv;
  std::vector<std::string> variants;
  Lineup lineup;
  RaceRules rules;
  arguments.required("DATA", data.paths.emplace_back(), "A data file, or - for standard input.");
  arguments.settings(data, {"target", "ignore", "sample_weight"});
  arguments.required("-o,--output", page, "The HTML page to write.");
  arguments.optional("--csv", csv, "A file for the same numbers, with a row for each model.");
  const bool& json = arguments.json();
  arguments.parsed(
      "--methods", words_into(lineup.methods),
      "The methods of fit to compare, between commas. By default all, unless there is a variant.");
  arguments.repeated(
      "--variant", variants,
      "One more kind of model, as a name and flags: \"plain: --alpha 0\". Repeatable.");
  arguments.parsed("--neurons", counts_into(lineup.neurons, "--neurons"),
                   "The widths of the hidden layer.", "10,30,100,300,1000");
  arguments.parsed("--sketch-sizes", counts_into(lineup.sketch_sizes, "--sketch-sizes"),
                   "Sketch sizes for Compressive ELMs, or none. By default 50,200, if elm is among "
                   "the methods.");
  arguments.parsed("--sketches", words_into(lineup.sketches), "The kinds of sketch.", "gaussian");
  arguments.number("--repeats", rules.repeats, whole(1, 1e6), "The number of random splits.");
  arguments.number("--train-rows", rules.train_rows, whole(2, 1e15),
                   "The rows to train on; the others test. By default two thirds.");
  arguments.number("--time-limit", rules.time_limit, real(1e-3, 1e9),
                   "Seconds after which the report is written from what is done.");
  arguments.options(sized_methods(), lineup.shared,
                    {"n_neurons", "biases", "sketch", "sketch_size"});
  arguments.reading(data, true);
  arguments.parse();

  for (const std::string& variant : variants) lineup.variants.push_back(parse_variant(variant));
  const std::vector<Contestant> contestants = list_contestants(lineup);
  files::check_outputs({"-", page, csv}, data.paths);
  const Dataset rows = read_dataset(data, lineup.shared, terminal());
  const RaceResult result = run_race(rows, contestants, lineup.shared, rules, terminal_progress());
  write_tradeoff(page, result, data);
  Report report = race_report(result, data);
  if (!csv.empty()) write_rows(csv, report["models"]);
  warn(result.data.report.warnings);
  warn(result.notes);
  if (json) return print(report, true);
  report.erase("notes");
  report.erase("models");
  for (const Standing* standing : front_of(result, 0)) {
    report["front of training time"].push_back(
        {{"test_error", standing->error.median},
         {"fit_seconds", standing->costs[0].median},
         {"flags", option_flags(standing->contestant.options)}});
  }
  print(report, false);
}

}  // namespace randlearn::cli
