#include <cmath>
#include <cstdio>

#include "core/fail.h"
#include "core/text.h"
#include "input.h"
#include "model/envelope.h"
#include "output.h"
#include "randlearn/fit.h"
#include "report.h"
#include "values.h"

namespace randlearn::cli {
namespace {

Methods all_methods() {
  Methods methods = projection_methods();
  methods.emplace_back("features");
  return methods;
}

Matrix numbers_of(const Table& table) {
  if (table.rows() == 0 || table.cols() == 0)
    fail<DataError>("{}: there is nothing to project", table.place());
  Matrix matrix(table.rows(), table.cols());
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical()) {
      fail<DataError>(
          "{}: a projection takes numbers, not categories; pass --ignore {}, or use --method "
          "features",
          table.place(-1, col), shell_word(table[col].name()));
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

class Project {
 public:
  explicit Project(Arguments& arguments) : flags_(arguments, true) {
    arguments.required("DATA", data_, "A data file, or - for standard input.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.optional("--method", method_,
                       wrapped("The kind of map: " + one_of(all_methods()) +
                                   ". The last is the hidden layer of an ELM. By default gaussian.",
                               66));
    arguments.optional("--save", save_, "A file to keep the map in.");
    arguments.optional("--load", load_, "Such a file, to map more rows in the same way.");
    arguments.repeated("--ignore", ignored_, "A column to leave out. Repeatable.");
    declare_json(arguments, json_);
    declare_options(arguments, all_methods(), options_, {"n_neurons"});
  }

  void run() {
    refuse_overwriting(output_, {data_, load_});
    refuse_overwriting(save_, {data_});
    if (save_ == "-" || save_ == output_) fail<UsageError>("--save needs a file of its own");
    CsvWriter out(output_);
    std::optional<OutputFile> saved;
    if (!save_.empty()) saved.emplace(save_);
    Outcome outcome = load_.empty() ? draw() : reuse();
    if (saved) {
      saved->write(outcome.bytes());
      saved->commit();
    }
    for (Index col = 0; col < outcome.rows.cols(); ++col) out.cell(fmt::format("z{}", col + 1));
    out.end_row();
    for (Index row = 0; row < outcome.rows.rows(); ++row) {
      for (const double value : outcome.rows.row(row)) out.cell(value);
      out.end_row();
    }
    out.finish();
    outcome.report["rows"] = outcome.rows.rows();
    if (output_ != "-") return print(outcome.report, json_);
    std::fputs(printed(outcome.report, json_).c_str(), stderr);
  }

 private:
  [[nodiscard]] ReadPlan plan() const {
    ReadPlan plan = flags_.plan(options_);
    plan.keep_empty_rows = true;
    add_columns(plan.categorical, ignored_);
    return plan;
  }

  [[nodiscard]] Table without_ignored(const Table& table) const {
    return table.drop(column_names(table, ignored_));
  }

  [[nodiscard]] Outcome features(const Model& model, const Table& table) const {
    return {model.features(table, options_, terminal_progress()), fit_report(model.info()),
            [model] { return model.to_bytes(); }};
  }

  [[nodiscard]] Outcome projected(const Projection& projection, const Matrix& numbers,
                                  const ProjectionInfo& info) const {
    return {projection.transform(rows_of(numbers), options_, terminal_progress()),
            projection_report(info), [projection] { return projection.to_bytes(); }};
  }

  Outcome draw() {
    options_.set("method",
                 word_of("--method", method_.empty() ? "gaussian" : method_, all_methods()));
    if (!options_.is_set("n_components") && !options_.is_set("epsilon") &&
        !options_.is_set("tolerance") && !options_.is_set("weights")) {
      fail<UsageError>(
          "give the number of columns with --dim, or the error to allow with --epsilon or, for "
          "svd, --tolerance");
    }
    const Table table = without_ignored(flags_.read(data_, plan()));
    if (method_ == "features") {
      if (options_["n_components"] != OptionValue("auto"))
        options_.set("n_neurons", options_["n_components"]);
      const Model model =
          fit({table, {}}, options_.set("n_components", "auto"), terminal_progress());
      warn(model.info().report.warnings);
      return features(model, table);
    }
    const Matrix numbers = numbers_of(table);
    const Projection projection =
        Projection::fit(rows_of(numbers), options_, table.names(), terminal_progress());
    warn(projection.info().warnings);
    return projected(projection, numbers, projection.info());
  }

  Outcome reuse() {
    if (!method_.empty()) fail<UsageError>("--method cannot change a map that is loaded");
    for (const OptionSpec& spec : option_table()) {
      if (spec.saved && options_.is_set(spec.name))
        fail<UsageError>("`{}` cannot change a map that is loaded", spec.name);
    }
    const Bytes bytes = read_file(load_);
    if (kind_of_file(bytes, load_) == FileKind::model) {
      const Model model = Model::from_bytes(bytes);
      const Table table = without_ignored(flags_.read_for(model.info(), data_, plan()));
      warn(model.check_inputs(table));
      return features(model, table);
    }
    const Projection projection = Projection::from_bytes(bytes);
    ProjectionInfo info = projection.info();
    ReadPlan by_name = plan();
    by_name.amounts = by_name.expected = info.names;
    if (!info.names.empty()) by_name.others = Wanted::texts;
    const Table table = without_ignored(flags_.read(data_, by_name));
    const Matrix numbers = numbers_of(info.names.empty() ? table : table.select(info.names));
    info.distortion = projection.distortion(rows_of(numbers));
    return projected(projection, numbers, info);
  }

  std::string data_;
  std::string output_ = "-";
  std::string method_;
  std::string save_;
  std::string load_;
  std::vector<std::string> ignored_;
  ReadFlags flags_;
  Options options_;
  bool json_ = false;
};

}  // namespace

Command project_command() {
  return command_of<Project>("project", "Map a table to fewer columns, and report the distortion.");
}

}  // namespace randlearn::cli
