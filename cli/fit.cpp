#include "randlearn/fit.h"

#include <csignal>
#include <filesystem>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/text.h"
#include "file_fit.h"
#include "fit_page.h"
#include "model/model_file.h"
#include "output.h"
#include "randlearn/insight.h"
#include "report.h"
#include "shard_files.h"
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

struct Fitted {
  ModelParts parts;
  Table inputs;  // all or some of the rows
  double seconds;
};

class Fit {
 public:
  explicit Fit(Arguments& arguments) : data_(arguments, true), checkpoint_(arguments) {
    data_.declare_groups(arguments);
    data_.declare_sequence(arguments);
    arguments.optional("-o,--output", output_,
                       "The model file to write. Without it, none is kept.");
    arguments.optional(
        "--method", method_,
        wrapped("The kind of model: " + one_of(model_methods()) + ". By default auto.", 66));
    arguments.optional("--grow", start_,
                       wrapped("An em-elm or eem-elm model of this data, to add neurons to. Its "
                               "method and options hold, unless they are given.",
                               66));
    arguments.optional("--plan", plan_,
                       wrapped("A file from randlearn plan, which has the columns' roles and the "
                               "options. -o then gets a part, for randlearn merge.",
                               66));
    arguments.optional("--report", page_,
                       "An HTML page to write, with the errors and the importances.");
    declare_json(arguments, json_);
    declare_options(arguments, model_methods(), options_);
  }

  void run() {
    check_outputs();
    // So that a bad path shows before the work.
    std::optional<OutputFile> file;
    std::optional<OutputFile> page;
    if (!output_.empty()) file.emplace(output_);
    if (!page_.empty()) page.emplace(page_);
    if (!plan_.empty()) return fit_part(file.value());
    if (!method_.empty() || start_.empty())
      options_.set("method",
                   word_of("--method", method_.empty() ? "auto" : method_, model_methods()));

    Fitted fitted = start_.empty() && method_ != "tree-esn" ? fit_files() : fit_one_file();
    const Model model = model_of(std::move(fitted.parts));
    if (file) {
      file->write(model.to_bytes());
      file->commit();
    }
    checkpoint_.remove();
    if (page) {
      page->write(fit_page(model.info(), std::filesystem::path(data_.name()).filename(),
                           importances(model, fitted.inputs, options_, terminal_progress()),
                           fitted.seconds));
      page->commit();
    }
    print_fit(model.info(), fitted.seconds, json_);
    if (!file) complain("note", "the model was not saved; give -o a file to keep it");
  }

 private:
  void check_outputs() const {
    if (output_ == "-" || page_ == "-" || is_same_file(page_, output_))
      fail<UsageError>(
          "standard output takes the summary, so -o and --report each need a file of their own");
    if (!page_.empty() && is_among(method_, reservoir_methods()))
      fail<UsageError>("--report is for models of tables; for a reservoir, see inspect --plot");
    if (!plan_.empty() && output_.empty()) fail<UsageError>("--plan needs -o, for the part");
    refuse_overwriting(output_, data_.paths());
    refuse_overwriting(output_, {plan_});
    refuse_overwriting(page_, data_.paths());
    refuse_overwriting(page_, {start_});
  }

  [[nodiscard]] Monitor monitor() const {
    return word_option(options_, "method") == "auto" ? finishing_on_interrupt()
                                                     : terminal_progress();
  }

  // Growth and trees need all rows at once.
  Fitted fit_one_file() {
    if (data_.paths().size() > 1) fail<UsageError>("--grow and tree-esn take one file");
    const std::optional<Model> earlier =
        start_.empty() ? std::nullopt : std::optional(Model::load(start_));
    FileHabits habits;
    const Dataset data = data_.read(
        earlier && !options_.is_set("task") ? earlier->info().options : options_, &habits);
    const Clock::time_point start = Clock::now();
    ModelParts parts = state_of(earlier ? grow(*earlier, data, options_, terminal_progress())
                                        : fit(data, options_, terminal_progress()));
    parts.info.file = std::move(habits);
    return {std::move(parts), data.inputs, seconds_since(start)};
  }

  Fitted fit_files() {
    refuse_idle_options(options_);
    FileFit files(data_, data_.plan(options_), options_, checkpoint_,
                  checkpoint_.open(output_, options_, data_, "fit"));
    const std::optional<Dataset> whole = files.whole();
    const Clock::time_point start = Clock::now();
    ModelParts parts;
    if (whole) {
      parts = state_of(fit_since(launched_, *whole, options_, monitor()));
    } else {
      parts = why_not_summed(options_).empty() ? files.model() : fit_sample(files.survey());
    }
    parts.info.file = files.habits();
    const double seconds = seconds_since(start);
    return {std::move(parts), page_.empty() ? Table() : (whole ? *whole : files.sample()).inputs,
            seconds};
  }

  ModelParts fit_sample(Survey& survey) const {
    FitSession session(options_, monitor());
    ModelParts parts = fit_surveyed(session.context, survey, options_, launched_);
    if (!survey.complete()) {
      parts.info.report.warnings.push_back(
          fmt::format("{}: memory holds only a random {} of the {} rows, so auto has used those; a "
                      "`method` of elm or ensemble would use all",
                      data_.name(), survey.sample.size(), survey.rows));
    }
    return parts;
  }

  void fit_part(OutputFile& file) {
    std::string given = data_.flags_as_typed() + (method_.empty() ? "" : " --method") +
                        (start_.empty() ? "" : " --grow") + (page_.empty() ? "" : " --report");
    for (const OptionSpec& spec : option_table()) {
      if (spec.saved && options_.is_set(spec.name)) given += fmt::format(" {}", spec.flag);
    }
    if (!given.empty())
      fail<UsageError>("--plan settles the model and its columns, so leave out{}", given);
    const PlanFile plan = PlanFile::load(plan_);
    data_.restore(plan.reading, plan_);
    Learning start = Learning::by_plan(plan.plan);
    const Options options = start.options = with_machine(start.options, options_);
    FileFit files(data_, data_.plan_for(model_of_inputs(*plan.plan), options), options, checkpoint_,
                  checkpoint_.open(output_, options, data_, "--plan " + plan.id));
    Learning& learning =
        files.learn(std::move(start), [&](const Shard& shard) { return plan.place_of(shard); });
    const Index rows = learning.survey.usable;
    file.write(PartFile{std::move(learning), plan.id, files.shards(), plan.shards}.to_bytes());
    file.commit();
    checkpoint_.remove();
    print({{"plan", plan.id}, {"rows", rows}, {"fit_seconds", seconds_since(launched_)}}, json_);
  }

  static ModelInfo model_of_inputs(const Plan& plan) {
    ModelInfo info = plan.model.info;
    info.inputs = describe_inputs(plan.model.encoder);
    return info;
  }

  Clock::time_point launched_ = Clock::now();
  LabelledData data_;
  Checkpoint checkpoint_;
  std::string output_;
  std::string method_;
  std::string start_;
  std::string plan_;
  std::string page_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command fit_command() {
  return command_of<Fit>("fit", "Train a model on tables of any size, on sequences or on trees.");
}

}  // namespace randlearn::cli
