#include "input.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "data/csv_records.h"
#include "output.h"

namespace randlearn::cli {
namespace {

std::string column_name(const Table& table, std::string_view argument) {
  const bool digits =
      !argument.empty() && argument.find_first_not_of("0123456789") == std::string_view::npos;
  if (table.find(argument) || !digits) return table.select({std::string(argument)})[0].name();
  const double position = parse_number(argument).value_or(0);
  if (position < 1 || position > static_cast<double>(table.cols())) {
    fail<UsageError>("{}: there is no column {}; positions run from 1 to {}", table.place(),
                     argument, table.cols());
  }
  return table[static_cast<Index>(position) - 1].name();
}

}  // namespace

void declare_missing(Arguments& arguments, CsvOptions& options) {
  arguments.repeated("--missing", options.missing,
                     "One more cell text that means missing. Repeatable.");
}

void declare_categorical(Arguments& arguments, CsvOptions& options) {
  arguments.repeated("--categorical", options.categorical,
                     "A column to read as categories. Repeatable.");
}

std::vector<std::string> column_names(const Table& table,
                                      const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    if (table.find(argument)) {
      names.push_back(argument);
      continue;
    }
    for (const std::string_view piece : split(argument, ",")) {
      names.push_back(column_name(table, piece));
    }
  }
  return names;
}

void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    list.push_back(argument);
    for (const std::string_view piece : split(argument, ",")) list.emplace_back(piece);
  }
}

Table read_table(const std::string& path, const CsvOptions& options,
                 const std::vector<std::string>& as_text) {
  CsvOptions all{.missing = options.missing};
  add_columns(all.categorical, options.categorical);
  add_columns(all.categorical, as_text);
  Table table = read_csv(path, all, terminal_progress());
  column_names(table, options.categorical);  // refuses a misspelt one
  return table;
}

Table read_table_for(const ModelInfo& model, const std::string& path, CsvOptions options) {
  for (const InputInfo& input : model.inputs) {
    (input.used && !input.categorical ? options.numeric : options.categorical)
        .push_back(input.name);
  }
  options.infer_types =
      options.infer_types || (!model.inputs.empty() && model.inputs.front().name.empty());
  return read_csv(path, options, terminal_progress());
}

// A model starts with the length of its header, whose high bytes are zero. Text has no such bytes.
bool is_model_file(const std::string& path) {
  std::error_code error;
  if (path.ends_with(".safetensors")) return true;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::array<char, 8> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return start[6] == 0 && start[7] == 0 && std::filesystem::file_size(path, error) >= start.size();
}

Matrix read_matrix(const std::string& path) {
  const std::string text = read_file(path);
  CsvRecords records(text, path);
  std::vector<double> values;
  Index rows = 0;
  for (; records.next(); ++rows) {
    const std::vector<std::string_view>& cells = records.cells();
    if (values.size() != rows * cells.size()) {
      fail<DataError>("{}, line {}: the row has {} cells, but those above have {}", path,
                      records.line(), cells.size(), std::ssize(values) / rows);
    }
    for (const std::string_view cell : cells) {
      const std::optional<double> number = parse_number(cell);
      if (!number) {
        fail<DataError>("{}, line {}: {} is not a number; an array has no header", path,
                        records.line(), quote(cell));
      }
      values.push_back(*number);
    }
  }
  if (rows == 0) fail<DataError>("{}: the file is empty", path);
  Matrix matrix(rows, std::ssize(values) / rows);
  std::copy(values.begin(), values.end(), matrix.data());
  return matrix;
}

}  // namespace randlearn::cli
