#include "core/fail.h"
#include "core/file.h"
#include "core/option_table.h"
#include "core/text.h"
#include "input.h"
#include "model/envelope.h"
#include "output.h"
#include "randlearn/insight.h"
#include "randlearn/reservoir.h"
#include "report.h"
#include "sequences.h"
#include "table_report.h"

namespace randlearn::cli {
namespace {

Report model_report(const ModelInfo& info) {
  Report report = fit_report(info);
  report["warnings"] = info.report.warnings;
  for (const InputInfo& input : info.inputs) {
    const char* type = input.date ? "date" : "number";
    report["inputs"].push_back({{"name", input.name},
                                {"type", input.categorical ? "category" : type},
                                {"used", input.used},
                                {"levels", input.levels}});
  }
  for (const OptionSpec& spec : option_table()) {
    const OptionValue& value = info.options[spec.name];
    if (!spec.saved || !spec.applies_to(to_string(info.options["method"]))) continue;
    Report& field = report["options"][std::string(spec.name)];
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      field = *whole;
    } else if (const auto* real = std::get_if<double>(&value)) {
      field = *real;
    } else if (!std::holds_alternative<std::monostate>(value)) {
      field = to_string(value);
    }
  }
  return report;
}

Report diagnostics_report(const Diagnostics& found) {
  Report report;
  if (const auto& conditions = found.conditions) {
    report = {{"spectral_radius", conditions->spectral_radius},
              {"leaky_radius", conditions->leaky_radius},
              {"spectral_norm", conditions->spectral_norm},
              {"absolute_radius", conditions->absolute_radius},
              {"scaled_norm", conditions->scaled_norm},
              {"echo_states", conditions->verdict}};
  }
  report["suggested_washout"] = or_null(found.washout);
  report["memory_capacity"] = or_null(found.memory_capacity);
  report["effective_dimension"] = found.effective_dimension;
  report["variance_shares"] = found.variance_shares;
  return report;
}

class Inspect {
 public:
  explicit Inspect(Arguments& arguments) : flags_(arguments, true) {
    arguments.required("FILE", path_,
                       "A model file, a data file, or - for data on standard input.");
    arguments.optional("--data", data_,
                       "A file on which the inputs' importances are measured, or a\nreservoir's "
                       "states in place of those of random inputs.");
    arguments.optional("--plot", plot_,
                       "For a reservoir, an SVG file for its principal components.");
    declare_json(arguments, json_);
  }

  void run() const {
    if (is_model_file(path_)) return print(file_report(), json_);
    refuse_reservoir_flags();
    ReadPlan plan = flags_.plan();
    plan.tolerant = true;
    ReadReport file;
    const Table table = flags_.read(path_, plan, &file);
    Report report = table_report(table, file);
    if (!json_) {
      report.erase("warnings");  // which are on standard error
      for (Report& column : report["columns"]) {
        Report& examples = column["examples"];
        examples = examples.empty() ? Report() : Report(examples[0]);
        if (examples.is_string()) examples = quote(examples.get<std::string>());
      }
    }
    print(report, json_);
  }

 private:
  void refuse_reservoir_flags() const {
    if (!data_.empty() || !plot_.empty())
      fail<UsageError>("--data is for a fitted model, and --plot for one with a reservoir");
  }

  [[nodiscard]] Report file_report() const {
    const FileKind kind = kind_of_file(read_file(path_), path_);
    if (kind != FileKind::model) refuse_reservoir_flags();
    if (kind >= FileKind::learner) return {{"kind", name_of(kind)}};
    if (kind == FileKind::projection) return projection_report(Projection::load(path_).info());
    if (kind == FileKind::forecaster) return forecaster_report(Forecaster::load(path_).info());
    const Model model = Model::load(path_);
    Report report = model_report(model.info());
    if (is_among(to_string(model.info().options["method"]), reservoir_methods())) {
      report["diagnostics"] = examine(model);
    } else if (!data_.empty() && plot_.empty()) {
      ReadPlan plan = flags_.plan();
      plan.others = Wanted::texts;
      const std::vector<double> shares =
          importances(model, flags_.read_for(model.info(), data_, plan), {}, terminal_progress());
      for (std::size_t input = 0; input < shares.size(); ++input)
        report["inputs"][input]["importance"] = shares[input];
    } else {
      refuse_reservoir_flags();
    }
    return report;
  }

  [[nodiscard]] Report examine(const Model& model) const {
    refuse_overwriting(plot_, {path_, data_});
    const ModelInfo& info = model.info();
    Table inputs;
    Table teacher;
    if (!data_.empty()) {
      ReadPlan plan = flags_.plan();
      plan.others = Wanted::texts;
      if (info.task == Task::regression) add_columns(plan.amounts, info.targets);
      const ModelData data(model, data_, flags_, plan, "");
      inputs = data.inputs;
      if (info.options["feedback"] == OptionValue("true"))
        teacher = data.columns.select(info.targets);
    }
    const Diagnostics found = diagnose(model, inputs, teacher, {}, terminal_progress());
    if (!plot_.empty()) write_file(plot_, plot(found));
    return diagnostics_report(found);
  }

  std::string data_;
  std::string plot_;
  std::string path_;
  ReadFlags flags_;
  bool json_ = false;
};

}  // namespace

Command inspect_command() {
  return command_of<Inspect>("inspect", "Describe a model, or show how a table is read.");
}

}  // namespace randlearn::cli
