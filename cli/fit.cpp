#include "randlearn/fit.h"

#include <csignal>
#include <filesystem>

#include "core/fail.h"
#include "core/text.h"
#include "fit_page.h"
#include "labelled_data.h"
#include "models/model_file.h"
#include "models/timed_fit.h"
#include "output.h"
#include "randlearn/insight.h"
#include "report.h"
#include "values.h"

namespace randlearn::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// The first Ctrl-C ends Auto's search, and a second one the command.
Monitor finishing_on_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  return [bar = terminal_progress()](std::string_view stage, double done) {
    if (interrupted != 0) throw FinishEarly();
    if (bar) bar(stage, done);
  };
}

class Fit {
 public:
  explicit Fit(Arguments& arguments) : data_(arguments) {
    data_.declare_roles(arguments);
    arguments.optional("-o,--output", output_,
                       "The model file to write. Without it, none is kept.");
    arguments.optional(
        "--method", method_,
        wrapped("The kind of model: " + one_of(model_methods()) + ". By default auto.", 66));
    arguments.optional("--grow", start_,
                       wrapped("An em-elm or eem-elm model of this data, to add neurons to. Its "
                               "method and options hold, unless they are given.",
                               66));
    arguments.optional("--report", page_,
                       "An HTML page to write, with the errors and the importances.");
    declare_json(arguments, json_);
    declare_options(arguments, model_methods(), options_);
  }

  void run() {
    const Clock::time_point launched = Clock::now();
    if (!method_.empty() || start_.empty())
      options_.set("method",
                   word_of("--method", method_.empty() ? "auto" : method_, model_methods()));
    check_outputs();
    // So that a bad path shows before the work.
    std::optional<OutputFile> file;
    std::optional<OutputFile> page;
    if (!output_.empty()) file.emplace(output_);
    if (!page_.empty()) page.emplace(page_);
    const std::optional<Model> earlier =
        start_.empty() ? std::nullopt : std::optional(Model::load(start_));
    FileHabits habits;
    const Dataset data = data_.read(
        earlier && !options_.is_set("task") ? earlier->info().options : options_, &habits);

    const Clock::time_point start = Clock::now();
    const bool searches = options_["method"] == OptionValue("auto");
    const Model model = earlier
                            ? grow(*earlier, data, options_, terminal_progress())
                            : fit_since(launched, data, options_,
                                        searches ? finishing_on_interrupt() : terminal_progress());
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (file) {
      ModelParts parts = state_of(model);
      parts.info.file = std::move(habits);
      file->write(encode_model(parts));
      file->commit();
    }
    if (page) {
      page->write(fit_page(model.info(), std::filesystem::path(input_name(data_.path())).filename(),
                           importances(model, data.inputs, options_, terminal_progress()),
                           seconds));
      page->commit();
    }
    warn(model.info().report.warnings);
    Report report = fit_report(model.info());
    report["fit_seconds"] = seconds;
    print(report, json_);
    if (!file) complain("note", "the model was not saved; give -o a file to keep it");
  }

 private:
  void check_outputs() const {
    if (output_ == "-" || page_ == "-" || (!page_.empty() && page_ == output_))
      fail<UsageError>(
          "standard output takes the summary, so -o and --report each need a file of their own");
    if (!page_.empty() && is_among(method_, reservoir_methods()))
      fail<UsageError>("--report is for models of tables; for a reservoir, see inspect --plot");
    refuse_overwriting(output_, {data_.path()});
    refuse_overwriting(page_, {data_.path(), start_});
  }

  LabelledData data_;
  std::string output_;
  std::string method_;
  std::string start_;
  std::string page_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command fit_command() {
  return command_of<Fit>("fit", "Train a model on a table, sequences or trees.");
}

}  // namespace randlearn::cli
