#include "core/fail.h"
#include "core/option_access.h"
#include "file_fit.h"
#include "output.h"
#include "report.h"
#include "shard_files.h"
#include "values.h"

namespace randlearn::cli {
namespace {

class MakePlan {
 public:
  explicit MakePlan(Arguments& arguments) : data_(arguments, true), checkpoint_(arguments) {
    data_.declare_sequence(arguments);
    arguments.required("-o,--output", output_, "The plan file to write.");
    arguments.optional("--method", method_, "The kind of model: elm, ensemble or esn.");
    declare_json(arguments, json_);
    declare_options(arguments, summed_methods(), options_, {"solver", "forgetting"});
  }

  void run() {
    options_.set("method", word_of("--method", method_, summed_methods()));
    if (word_option(options_, "method") == "elm") options_.set("solver", "exact");
    // Classes can be balanced, since the plan counts them.
    require_one_pass(Options(options_).set("class_weight", {}), "a plan");
    if (output_ == "-") fail<UsageError>("standard output takes the summary, so -o needs a file");
    refuse_overwriting(output_, data_.paths());
    OutputFile file(output_);
    FileFit files(data_, data_.plan(options_), options_, checkpoint_,
                  checkpoint_.open(output_, options_, data_, "plan"));
    files.read_once();
    const Survey& survey = files.survey();
    Plan plan = *files.plan();
    plan.model.info.file = files.habits();
    warn(plan.model.info.report.warnings);
    file.write(
        PlanFile{std::make_shared<const Plan>(std::move(plan)), files.shards(), data_.saved()}
            .to_bytes());
    file.commit();
    checkpoint_.remove();
    print({{"method", method_}, {"files", files.shards().size()}, {"rows", survey.usable}}, json_);
  }

 private:
  LabelledData data_;
  Checkpoint checkpoint_;
  std::string output_;
  std::string method_ = "elm";
  Options options_;
  bool json_ = false;
};

}  // namespace

Command plan_command() {
  return command_of<MakePlan>("plan",
                              "Settle a model, so that shards can be fitted apart and merged.");
}

}  // namespace randlearn::cli
