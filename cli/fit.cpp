#include <csignal>
#include <filesystem>

#include "command.h"
#include "core/clock.h"
#include "core/fail.h"
#include "core/text.h"
#include "fit/files/outputs.h"
#include "fit/files/reading.h"
#include "fit/sums/summing.h"
#include "output.h"
#include "randlearn/report.h"
#include "report.h"

namespace randlearn::cli {
namespace {

constexpr const char* kFilesHelp =
    "Tables with the same columns: CSV, Parquet, Excel and others, a folder of Parquet parts, or - "
    "for standard input.";

constexpr const char* kFitExamples = R"(Examples:
  randlearn fit houses.csv --target price -o model.safetensors
  randlearn fit churn.xlsx --sheet 2024 --target left --ignore id --report churn.html
  randlearn fit claims.parquet --target count --loss poisson --time-budget 60

More flags:
  randlearn fit --help auto     All that the default method takes, with its defaults.
  randlearn fit --help METHOD   The same for another method, such as elm.
  randlearn fit --help all      Those of every method.)";

// The command's own flags that the method would refuse.
std::vector<std::string> flags_not_for(const std::string& name) {
  const MethodPtr method = method_of({{"method", name}});
  const auto takes = [&](std::string_view option) {
    return std::ranges::find(option_table(), option, &KnownOption::name)->applies_to(name);
  };
  std::vector<std::string> flags;
  const auto only_if = [&](bool applies, std::initializer_list<const char*> some) {
    if (!applies) flags.insert(flags.end(), some.begin(), some.end());
  };
  only_if(method->takes_groups, {"--group"});
  only_if(takes("loss"), {"--exposure"});
  only_if(takes("group_size"), {"--grow"});
  only_if(method->takes == Takes::sequences || method->takes_series,
          {"--sequence", "--separate-files"});
  only_if(method->takes_series, {"--wide"});
  only_if(method->takes == Takes::rows, {"--report"});
  only_if(contains(summed_methods(true), name), {"--plan"});
  only_if(method->summing() != nullptr, {"--resume", "--checkpoint", "--checkpoint-seconds"});
  return flags;
}

volatile std::sig_atomic_t interrupted = 0;

// Once work is under way, the first Ctrl-C ends Auto's search, and a second one the command.
Listener finishing_on_interrupt(Listener listener) {
  listener.monitor = [bar = listener.monitor](std::string_view stage, double done) {
    [[maybe_unused]] static const int installed = [] {
      struct sigaction action {};
      action.sa_handler = [](int /*signal*/) { interrupted = 1; };
      action.sa_flags = SA_RESETHAND | SA_RESTART;
      return sigaction(SIGINT, &action, nullptr);
    }();
    if (interrupted != 0) throw FinishEarly();
    if (bar) bar(stage, done);
  };
  return listener;
}

}  // namespace

void fit_command(Arguments& arguments) {
  const Clock::time_point start = Clock::now();
  DataFiles data;
  Options options;
  FileJob job;
  std::string plan;
  std::string page;
  arguments.several("DATA", data.paths, kFilesHelp);
  arguments.settings(data, {"target", "ignore", "sample_weight", "group", "exposure", "sequence",
                            "separate_files", "wide"});
  arguments.optional("-o,--output", job.output,
                     "The model file to write. Without it, none is kept.");
  arguments.method(
      methods_making(Product::model), options,
      "The kind of model: " + one_of(methods_making(Product::model)) + ". By default auto.");
  arguments.optional("--grow", job.grow,
                     "An em-elm or eem-elm model of this data, to add neurons to. Its method and "
                     "options hold, unless they are given.");
  arguments.optional("--plan", plan,
                     "A file from randlearn plan, which has the columns' roles and the options. -o "
                     "then gets a part, for randlearn merge.");
  arguments.optional("--report", page,
                     "An HTML page to write, with the errors and the importances.");
  const bool& json = arguments.json();
  arguments.options(methods_making(Product::model), options);
  arguments.reading(data, true);
  arguments.checkpoints(job);
  arguments.brief_help(
      {"--target", "--ignore", "--output", "--method", "--report", "--json", "--task",
       "--time-budget", "--validation", "--loss", "--categorical", "--sheet"},
      kFitExamples, methods_making(Product::model));
  if (const MethodKind* kind = arguments.method_in_help())
    arguments.hide(flags_not_for(kind->name));
  arguments.parse();

  files::check_outputs({"-", job.output, page}, data.paths);
  files::check_outputs({page}, {job.grow});
  if (!plan.empty()) {
    if (!page.empty()) fail<UsageError>("a part is no model yet, so leave out --report");
    const ShardCount part = fit_part(data, plan, options, job, terminal());
    return print({{"plan", part.plan}, {"rows", part.rows}, {"fit_seconds", seconds_since(start)}},
                 json);
  }
  const MethodPtr method =
      method_of({{"method", options.is_set("method") ? options["method"] : "auto"}});
  if (!page.empty() && method->takes != Takes::rows)
    fail<UsageError>("--report is for models of tables; for a reservoir, see inspect --plot");
  FitDetails details;
  const Model model = fit_files(
      data, options, job,
      method->anytime && job.grow.empty() ? finishing_on_interrupt(terminal()) : terminal(),
      &details);
  if (!page.empty()) {
    const std::string source = std::filesystem::path(files::files_name(data.paths)).filename();
    write_report(page, model, {details.inputs, {}}, {source, details.seconds, true}, options,
                 terminal_progress());
  }
  print_fit(model.info(), details.seconds, json);
  if (job.output.empty()) complain("note", "the model was not saved; give -o a file to keep it");
}

void plan_command(Arguments& arguments) {
  DataFiles data;
  Options options;
  FileJob job;
  arguments.several("DATA", data.paths, kFilesHelp);
  arguments.settings(data,
                     {"target", "ignore", "sample_weight", "sequence", "separate_files", "wide"});
  arguments.required("-o,--output", job.output, "The plan file to write.");
  arguments.method(summed_methods(true), options,
                   "The kind of model: " + one_of(summed_methods(true)) + ". By default elm.");
  const bool& json = arguments.json();
  arguments.options(summed_methods(true), options,
                    {"solver", "forgetting", "loss", "power", "quantile", "monotone"});
  arguments.reading(data, true);
  arguments.checkpoints(job);
  arguments.parse();

  const ShardCount plan = plan_files(data, options, job, terminal());
  print({{"method", method_kind(options).name}, {"files", plan.files}, {"rows", plan.rows}}, json);
}

void merge_command(Arguments& arguments) {
  const Clock::time_point start = Clock::now();
  std::vector<std::string> parts;
  std::string output;
  bool allow_missing = false;
  Options options;
  arguments.several("PART", parts, "The files that fit --plan wrote.");
  arguments.required("-o,--output", output, "The model file to write.");
  arguments.flag("--allow-missing", allow_missing,
                 "Make a model even if no part has some of the planned files.");
  const bool& json = arguments.json();
  for (const char* name : {"alpha", "device", "n_jobs"}) arguments.option(name, options);
  arguments.parse();

  files::check_outputs({"-", output}, parts);
  const Model model = merge_parts(parts, options, allow_missing, terminal_progress());
  model.save(output);
  print_fit(model.info(), seconds_since(start), json);
}

}  // namespace randlearn::cli
