#include "randlearn/fit.h"

#include <chrono>

#include "core/fail.h"
#include "core/text.h"
#include "labelled_data.h"
#include "models/model_file.h"
#include "output.h"
#include "report.h"
#include "values.h"

namespace randlearn::cli {
namespace {

class Fit {
 public:
  explicit Fit(Arguments& arguments) : data_(arguments) {
    data_.declare_sequences(arguments);
    arguments.required("-o,--output", output_, "The model file to write.");
    arguments.optional(
        "--method", method_,
        wrapped("The kind of model: " + one_of(model_methods()) + ". Required.", 66));
    arguments.optional("--grow", start_,
                       wrapped("An em-elm or eem-elm model of this data, to add neurons to. Its "
                               "method and options hold, unless they are given.",
                               66));
    declare_json(arguments, json_);
    declare_options(arguments, model_methods(), options_);
  }

  void run() {
    if (!method_.empty()) {
      options_.set("method", word_of("--method", method_, model_methods()));
    } else if (start_.empty()) {
      fail<UsageError>("--method is required: {}", one_of(model_methods()));
    }
    if (output_ == "-") fail<UsageError>("standard output takes the report, so give -o a file");
    refuse_overwriting(output_, {data_.path()});
    OutputFile file(output_);  // so that a bad path shows before the work
    const std::optional<Model> earlier =
        start_.empty() ? std::nullopt : std::optional(Model::load(start_));
    FileHabits habits;
    const Dataset data = data_.read(
        earlier && !options_.is_set("task") ? earlier->info().options : options_, &habits);

    const auto start = std::chrono::steady_clock::now();
    const Model model = earlier ? grow(*earlier, data, options_, terminal_progress())
                                : fit(data, options_, terminal_progress());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    ModelParts parts = state_of(model);
    parts.info.file = std::move(habits);
    file.write(encode_model(parts));
    file.commit();

    warn(model.info().report.warnings);
    Report report = fit_report(model.info());
    report["fit_seconds"] = elapsed.count();
    print(report, json_);
  }

 private:
  LabelledData data_;
  std::string output_;
  std::string method_;
  std::string start_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command fit_command() {
  return command_of<Fit>("fit", "Train a model on a table, sequences or trees.");
}

}  // namespace randlearn::cli
