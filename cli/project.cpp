#include <cmath>
#include <cstdio>

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "fit/files/outputs.h"
#include "fit/files/reading.h"
#include "fit/method.h"
#include "methods/projection/state.h"
#include "model/model_file.h"
#include "output.h"
#include "report.h"

namespace randlearn::cli {
namespace {

Matrix numbers_of(const Table& table) {
  if (table.rows() == 0 || table.cols() == 0)
    fail<DataError>("{}: there is nothing to project", table.place());
  Matrix matrix(table.rows(), table.cols());
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical()) {
      fail<DataError>(
          "{}: a projection takes numbers, not categories; pass --ignore {}, or use --method "
          "features",
          table.place(-1, col), files::shell_word(table[col].name()));
    }
    for (Index row = 0; row < table.rows(); ++row) {
      matrix(row, col) = table[col].number(row);
      if (std::isfinite(matrix(row, col))) continue;
      fail<DataError>("{}: the value is {}; correct it, or use --method features",
                      table.place(row, col), table[col].is_missing(row) ? "missing" : "infinite");
    }
  }
  return matrix;
}

// The projected rows, what to say of them, and the map's file.
struct Outcome {
  Matrix rows;
  Report report;
  std::function<std::string()> bytes;
};

Table read_rows(const DataFiles& data, ReadPlan plan) {
  plan.keep_empty_rows = true;
  files::add_columns(plan.categorical, data.ignore);
  const Table table = files::read_whole(data, plan, terminal());
  return table.drop(files::column_names(table, data.ignore));
}

Outcome features(const Model& model, const Table& table, const Options& options) {
  return {model.features(table, options, terminal_progress()), fit_report(model.info()),
          [model] { return model.to_bytes(); }};
}

Outcome projected(const Projection& projection, const Matrix& numbers, const ProjectionInfo& info,
                  const Options& options) {
  return {projection.transform(rows_of(numbers), options, terminal_progress()),
          projection_report(info), [projection] { return projection.to_bytes(); }};
}

Outcome draw(const DataFiles& data, Options options) {
  if (!options.is_set("method")) options.set("method", "gaussian");
  if (!options.is_set("n_components") && !options.is_set("epsilon") &&
      !options.is_set("tolerance") && !options.is_set("weights")) {
    fail<UsageError>(
        "give the number of columns with --dim, or the error to allow with --epsilon or, for svd, "
        "--tolerance");
  }
  const Table table = read_rows(data, files::read_plan_of(data, options));
  if (method_kind(options).product == Product::layer) {
    if (options["n_components"] != OptionValue("auto"))
      options.set("n_neurons", options["n_components"]);
    const Model model = fit({table, {}}, options.set("n_components", "auto"), terminal_progress());
    warn(model.info().report.warnings);
    return features(model, table, options);
  }
  const Matrix numbers = numbers_of(table);
  const Projection projection =
      Projection::fit(rows_of(numbers), options, table.names(), terminal_progress());
  warn(projection.info().warnings);
  return projected(projection, numbers, projection.info(), options);
}

Outcome reuse(const std::string& path, const DataFiles& data, const Options& options) {
  for (const KnownOption& spec : option_table()) {
    if (spec.saved && options.is_set(spec.name))
      fail<UsageError>("`{}` cannot change a map that is loaded", spec.name);
  }
  const SavedFile saved = SavedFile::load(path);
  ReadPlan plan = files::read_plan_of(data, options);
  if (saved.kind() == FileKind::model) {
    const Model model = decode_model(saved);
    const Table table = read_rows(data, files::with_types_of(model.info(), plan, warn));
    warn(model.check_inputs(table));
    return features(model, table, options);
  }
  const Projection projection = decode_projection(saved);
  ProjectionInfo info = projection.info();
  plan.amounts = plan.expected = info.names;
  if (!info.names.empty()) plan.others = Wanted::texts;
  const Table table = read_rows(data, plan);
  const Matrix numbers = numbers_of(info.names.empty() ? table : table.select(info.names));
  info.distortion = projection.distortion(rows_of(numbers));
  return projected(projection, numbers, info, options);
}

}  // namespace

void project_command(Arguments& arguments) {
  Methods methods = methods_making(Product::projection);
  methods.emplace_back("features");
  DataFiles data;
  std::string output = "-";
  std::string save;
  std::string load;
  Options options;
  arguments.required("DATA", data.paths.emplace_back(), "A data file, or - for standard input.");
  arguments.optional("-o,--output", output, kOutputHelp);
  arguments.method(methods, options,
                   "The kind of map: " + one_of(methods) +
                       ". The last is the hidden layer of an ELM. By default gaussian.");
  arguments.optional("--save", save, "A file to keep the map in.");
  arguments.optional("--load", load, "Such a file, to map more rows in the same way.");
  arguments.settings(data, {"ignore"});
  const bool& json = arguments.json();
  arguments.options(methods, options, {"n_neurons"});
  arguments.reading(data, true);
  arguments.parse();

  files::check_outputs({"-", output == "-" ? "" : output, save}, data.paths);
  files::check_outputs({output}, {load});
  CsvWriter out(output);
  Outcome outcome = load.empty() ? draw(data, options) : reuse(load, data, options);
  if (!save.empty()) write_file(save, outcome.bytes());
  for (Index col = 0; col < outcome.rows.cols(); ++col) out.cell(fmt::format("z{}", col + 1));
  out.end_row();
  for (Index row = 0; row < outcome.rows.rows(); ++row) {
    for (const double value : outcome.rows.row(row)) out.cell(value);
    out.end_row();
  }
  out.finish();
  outcome.report["rows"] = outcome.rows.rows();
  if (output != "-") return print(outcome.report, json);
  std::fputs(printed(outcome.report, json).c_str(), stderr);
}

}  // namespace randlearn::cli
