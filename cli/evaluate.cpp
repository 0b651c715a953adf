#include "command.h"
#include "fit/files/examine.h"
#include "output.h"
#include "report.h"

namespace randlearn::cli {

void evaluate_command(Arguments& arguments) {
  std::string path;
  DataFiles data;
  Options options;
  arguments.required("MODEL", path, "A model file.");
  arguments.required("DATA", data.paths.emplace_back(),
                     "A data file with inputs and targets, or - for standard input.");
  arguments.repeated("--target", data.target,
                     "The target column, if the model knows it by another name. If it knows none, "
                     "the last is taken.");
  arguments.settings(data, {"sample_weight", "exposure", "sequence", "wide"});
  const bool& json = arguments.json();
  for (const char* name : {"device", "n_jobs"}) arguments.option(name, options);
  arguments.reading(data, false);
  arguments.parse();

  const Model model = Model::load(path);
  const ModelInfo& info = model.info();
  const files::FileErrors found = files::evaluate_file(model, data, options, terminal());
  Report report = {{"rows", found.rows}};
  if (found.rows_without_target > 0) report["rows_without_target"] = found.rows_without_target;
  if (found.sequences) report["sequences"] = *found.sequences;
  if (!info.per_sequence && info.report.washout) report["washout"] = *info.report.washout;
  report.update(found.metrics);
  report["weighted"] = !data.sample_weight.empty();
  print(report, json);
}

}  // namespace randlearn::cli
