#include <filesystem>
#include <fstream>

#include "core/file.h"
#include "core/option_table.h"
#include "input.h"
#include "models/envelope.h"
#include "report.h"

namespace randlearn::cli {
namespace {

// A model starts with the length of its header, whose high bytes are zero. Text has no such bytes.
bool is_model(const std::string& path) {
  std::error_code error;
  if (path.ends_with(".safetensors")) return true;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::array<char, 8> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return start[6] == 0 && start[7] == 0 && std::filesystem::file_size(path, error) >= start.size();
}

Report model_report(const ModelInfo& info) {
  Report report = fit_report(info);
  report["warnings"] = info.report.warnings;
  for (const InputInfo& input : info.inputs) {
    report["inputs"].push_back({{"name", input.name},
                                {"type", input.categorical ? "category" : "number"},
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

Report column_report(const Column& column) {
  Index missing = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (Index row = 0; row < column.rows(); ++row) {
    if (column.is_missing(row)) {
      ++missing;
    } else if (!column.is_categorical()) {
      low = std::min(low, column.number(row));
      high = std::max(high, column.number(row));
    }
  }
  return {{"name", column.name()},
          {"type", column.is_categorical() ? "category" : "number"},
          {"missing", missing},
          {"min", low <= high ? Report(low) : Report()},
          {"max", low <= high ? Report(high) : Report()},
          {"categories", column.is_categorical() ? Report(column.levels().size()) : Report()}};
}

class Inspect {
 public:
  explicit Inspect(Arguments& arguments) {
    arguments.required("FILE", path_, "A model file, a CSV file, or - for CSV on standard input.");
    declare_missing(arguments, csv_);
    declare_categorical(arguments, csv_);
    declare_json(arguments, json_);
  }

  void run() const {
    if (is_model(path_)) {
      const bool projection = kind_of_file(read_file(path_), path_) == FileKind::projection;
      print(projection ? projection_report(Projection::load(path_).info())
                       : model_report(Model::load(path_).info()),
            json_);
      return;
    }
    const Table table = read_table(path_, csv_);
    Report report = {{"rows", table.rows()}};
    for (const Column& column : table.columns()) report["columns"].push_back(column_report(column));
    print(report, json_);
  }

 private:
  std::string path_;
  CsvOptions csv_;
  bool json_ = false;
};

}  // namespace

Command inspect_command() {
  return command_of<Inspect>("inspect", "Describe a model, or show how a table is read.");
}

}  // namespace randlearn::cli
