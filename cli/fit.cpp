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

constexpr const char* kFilesHelp = "Data files with the same columns, or - for standard input.";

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
