#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "fit/files/examine.h"
#include "fit/files/outputs.h"
#include "fit/files/reading.h"
#include "fit/method.h"
#include "methods/forecast/state.h"
#include "methods/projection/state.h"
#include "model/model_file.h"
#include "output.h"
#include "report.h"

namespace randlearn::cli {
namespace {

constexpr const char* kMisplaced =
    "--data is for a fitted model, and --plot for one with a reservoir";

Report examined(const Model& model, const DataFiles& data, const std::string& picture) {
  Report report = model_report(model.info());
  if (method_of(model.info().options)->takes != Takes::rows) {
    const Diagnostics found = files::diagnose_on(model, data, terminal());
    if (!picture.empty()) write_file(picture, plot(found));
    report["diagnostics"] = diagnostics_report(found);
  } else if (!picture.empty()) {
    throw UsageError(kMisplaced);
  } else if (!data.paths.empty()) {
    const std::vector<double> shares = files::importances_on(model, data, terminal());
    for (std::size_t input = 0; input < shares.size(); ++input)
      report["inputs"][input]["importance"] = shares[input];
  }
  return report;
}

// A line of text has room for only one.
void keep_one_example(Report& column) {
  Report& examples = column["examples"];
  examples = examples.empty() ? Report() : Report(examples[0]);
  if (examples.is_string()) examples = quote(examples.get<std::string>());
}

}  // namespace

void inspect_command(Arguments& arguments) {
  std::string path;
  std::string rows;
  std::string picture;
  DataFiles data;
  arguments.required("FILE", path, "A model file, a data file, or - for data on standard input.");
  arguments.optional("--data", rows,
                     "A file on which the inputs' importances are measured, or a reservoir's "
                     "states in place of those of random inputs.");
  arguments.optional("--plot", picture,
                     "For a reservoir, an SVG file for its principal components.");
  const bool& json = arguments.json();
  arguments.reading(data, true);
  arguments.parse();

  const auto saved =
      files::is_saved_file(path) ? std::optional(SavedFile::load(path)) : std::nullopt;
  if (saved && saved->kind() == FileKind::model) {
    files::check_outputs({picture}, {path, rows});
    if (!rows.empty()) data.paths = {rows};
    return print(examined(decode_model(*saved), data, picture), json);
  }
  if (!rows.empty() || !picture.empty()) throw UsageError(kMisplaced);
  if (saved && saved->kind() == FileKind::projection)
    return print(projection_report(decode_projection(*saved).info()), json);
  if (saved && saved->kind() == FileKind::forecaster)
    return print(forecaster_report(decode_forecaster(*saved).info()), json);
  if (saved) return print({{"kind", name_of(saved->kind())}}, json);
  data.paths = {path};
  Report report = table_report(data, terminal());
  if (!json) std::for_each(report["columns"].begin(), report["columns"].end(), keep_one_example);
  print(report, json);
}

}  // namespace randlearn::cli
