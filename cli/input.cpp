#include "input.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "core/context.h"
#include "core/fail.h"
#include "core/text.h"
#include "output.h"
#include "values.h"

namespace randlearn::cli {
namespace {

std::string column_name(const Table& table, std::string_view argument) {
  const bool digits = !argument.empty() && std::all_of(argument.begin(), argument.end(), is_digit);
  if (table.find(argument) || !digits) return table.select({std::string(argument)})[0].name();
  const double position = parse_number(argument).value_or(0);
  if (position < 1 || position > static_cast<double>(table.cols())) {
    fail<UsageError>("{}: there is no column {}; positions run from 1 to {}", table.place(),
                     argument, table.cols());
  }
  return table[static_cast<Index>(position) - 1].name();
}

std::optional<char> character_of(std::string_view flag, const std::string& text) {
  static const std::map<std::string, char> names = {{"tab", '\t'},  {"\\t", '\t'},
                                                    {"space", ' '}, {"comma", ','},
                                                    {"point", '.'}, {"semicolon", ';'}};
  if (text.empty()) return std::nullopt;
  if (text.size() == 1) return text[0];
  if (names.contains(text)) return names.at(text);
  fail<UsageError>("{} must be one character, or tab, space, comma, point or semicolon, not {}",
                   flag, quote(text));
}

// A file without names has the columns of the model's own file, with or without the targets, or
// else just the inputs.
std::vector<std::string> names_by_position(const ModelInfo& model, const std::string& source,
                                           Index count) {
  std::vector<std::string> inputs;
  inputs.reserve(model.inputs.size());
  for (const InputInfo& input : model.inputs) inputs.push_back(input.name);
  std::vector<std::string> all = model.file.columns;
  if (all.empty()) {
    all = inputs;
    all.insert(all.end(), model.targets.begin(), model.targets.end());
  }
  std::vector<std::string> untargeted = all;
  std::erase_if(untargeted, [&](const std::string& name) {
    return !name.empty() && std::count(model.targets.begin(), model.targets.end(), name) > 0;
  });
  for (std::vector<std::string>* names : {&all, &untargeted, &inputs}) {
    if (std::ssize(*names) != count) continue;
    const bool named =
        !names->front().empty() && names->front() != "column 1" && all.front() != "column 1";
    if (named)
      warn({fmt::format("{}: there is no header, so the columns are taken to be {}", source,
                        quote_all(*names))});
    for (Index col = 0; col < count; ++col) {
      if ((*names)[col].empty()) (*names)[col] = fmt::format("column {}", col + 1);
    }
    return *names;
  }
  fail<DataError>(
      "{}: there are {} columns and no header, but the model takes {}, or {} with the rest of its "
      "table; add a header, or set `header` to yes",
      source, count, inputs.size(), all.size());
}

}  // namespace

ReadFlags::ReadFlags(Arguments& arguments, bool typed) {
  arguments.start_group("Reading the data (by default, as the file shows)");
  arguments.repeated("--missing", missing_, "One more cell text that means missing. Repeatable.");
  if (typed) {
    arguments.repeated("--categorical", categorical_,
                       "A column to read as categories, as they are spelt. Repeatable.");
    arguments.repeated("--numeric", numeric_, "A column to read as plain numbers. Repeatable.");
  }
  arguments.repeated("--multiply", multiply_,
                     "COLUMN=FACTOR, for numbers in another unit. Repeatable.");
  arguments.flag("--all-rows", all_rows_, "Take even totals, units and repeated headers for data.");
  const auto word = [&](const std::string& flag, const std::string& help) {
    arguments.optional(flag, words_[flag], help);
  };
  word("--format", "csv (any delimited text), arff, libsvm or npy.");
  word("--charset", "The text encoding, such as utf-8 or windows-1250.");
  word("--delimiter", "The character between cells, or tab, or space for any run of them.");
  word("--decimal", "The decimal mark: point or comma.");
  word("--header", "Whether the first row has names: yes or no.");
  word("--skip", "The number of lines above the table.");
  word("--date-order", "dmy, mdy or ymd.");
  arguments.end_group();
}

ReadPlan ReadFlags::plan(const Options& options) const {
  ReadPlan plan{{.missing = missing_,
                 .format = words_.at("--format"),
                 .charset = words_.at("--charset"),
                 .delimiter = character_of("--delimiter", words_.at("--delimiter")),
                 .decimal = character_of("--decimal", words_.at("--decimal")),
                 .date_order = words_.at("--date-order")}};
  if (const std::string& header = words_.at("--header"); !header.empty())
    plan.header = word_of("--header", header, {"yes", "no"}) == "yes";
  if (const std::string& skip = words_.at("--skip"); !skip.empty())
    plan.skip = count_of("--skip", skip, 0, 1e15);
  plan.all_rows = all_rows_;
  for (const std::string& argument : multiply_) {
    const std::size_t sign = argument.rfind('=');
    if (sign == std::string::npos)
      fail<UsageError>("--multiply takes COLUMN=FACTOR, not {}", quote(argument));
    plan.multiply[argument.substr(0, sign)] =
        number_of("--multiply", argument.substr(sign + 1), -1e100, 1e100);
  }
  add_columns(plan.categorical, categorical_);
  add_columns(plan.numeric, numeric_);
  plan.threads = Context(options).threads();
  return plan;
}

Table ReadFlags::read(const std::string& path, const ReadPlan& plan, ReadReport* report) const {
  ReadReport found;
  Table table;
  try {
    table = read_planned(path, plan, found, terminal_progress());
  } catch (const DataError&) {
    warn(found.warnings);  // since a wrong guess may be the cause
    throw;
  }
  warn(found.warnings);
  check_columns(table);
  if (report != nullptr) *report = std::move(found);
  return table;
}

void ReadFlags::check_columns(const Table& table) const {
  column_names(table, categorical_);
  column_names(table, numeric_);
  for (const std::string& argument : multiply_) {
    const Table column = table.select({argument.substr(0, argument.rfind('='))});
    if (column[0].is_categorical())
      fail<UsageError>("{}: --multiply needs numbers", column.place(-1, 0));
  }
}

Table ReadFlags::read_for(const ModelInfo& model, const std::string& path, ReadPlan plan) const {
  return read(path, with_types_of(model, std::move(plan)));
}

std::map<std::string, std::vector<std::string>> ReadFlags::values() const {
  std::map<std::string, std::vector<std::string>> values = {
      {"--missing", missing_}, {"--categorical", categorical_}, {"--numeric", numeric_}};
  if (!multiply_.empty()) values["--multiply"] = multiply_;
  if (all_rows_) values["--all-rows"] = {};
  for (const auto& [flag, value] : words_) values[flag] = {value};
  return values;
}

void ReadFlags::set_values(const std::map<std::string, std::vector<std::string>>& values) {
  missing_ = values.at("--missing");
  categorical_ = values.at("--categorical");
  numeric_ = values.at("--numeric");
  if (values.contains("--multiply")) multiply_ = values.at("--multiply");
  all_rows_ = values.contains("--all-rows");
  for (auto& [flag, value] : words_) value = values.at(flag).at(0);
}

std::string files_name(const std::vector<std::string>& paths) {
  return input_name(paths[0]) +
         (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

ReadPlan with_types_of(const ModelInfo& model, ReadPlan plan) {
  for (const InputInfo& input : model.inputs) {
    const bool numeric = input.used && !input.categorical && !input.date;
    const auto& entity = model.report.new_entity;
    if (input.used || plan.others != Wanted::nothing || (entity && entity->column == input.name))
      (numeric ? plan.amounts : plan.categorical).push_back(input.name);
    plan.keep_levels(input.name, input.levels);
    if (input.notation.decimal != 0) plan.decimals[folded(input.name)] = input.notation.decimal;
    plan.expected.push_back(input.name);
  }
  if (!model.inputs.empty() && model.inputs.front().name.empty()) {
    plan.others = Wanted::anything;
    plan.expected.clear();
  }
  plan.missing.insert(plan.missing.end(), model.file.missing.begin(), model.file.missing.end());
  if (!model.targets.empty()) plan.keep_levels(model.targets[0], model.labels);
  plan.usual_comma = model.file.decimal_comma;
  plan.name_columns = [model](const std::string& source, Index count) {
    return names_by_position(model, source, count);
  };
  return plan;
}

std::string ReadFlags::as_typed() const {
  std::string text = shell_flags("--missing", missing_) +
                     shell_flags("--categorical", categorical_) +
                     shell_flags("--numeric", numeric_) + shell_flags("--multiply", multiply_) +
                     (all_rows_ ? " --all-rows" : "");
  for (const auto& [flag, value] : words_) text += value.empty() ? "" : shell_flags(flag, {value});
  return text;
}

std::vector<std::string> column_names(const Table& table,
                                      const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    const std::vector<std::string_view> pieces =
        table.find(argument) ? std::vector<std::string_view>{argument} : split(argument, ",");
    for (const std::string_view piece : pieces) names.push_back(column_name(table, piece));
  }
  return names;
}

void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    list.push_back(argument);
    for (const std::string_view piece : split(argument, ",")) list.emplace_back(piece);
  }
}

std::string shell_flags(const std::string& flag, const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values)
    text += " " + flag + (value.starts_with('-') ? "=" : " ") + shell_word(value);
  return text;
}

// A model starts with the length of its header: a multiple of 8, whose high bytes are zero.
bool is_model_file(const std::string& path) {
  std::error_code error;
  if (path.ends_with(".safetensors")) return true;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::array<char, 9> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  const bool sized = start[0] % 8 == 0 && start[5] == 0 && start[6] == 0 && start[7] == 0;
  return std::filesystem::file_size(path, error) >= 8 &&
         (sized || (start[7] == 0 && start[6] == 0 && start[8] == '{'));
}

Matrix read_matrix(const std::string& path) {
  ReadPlan plan{{.delimiter = ',', .decimal = '.', .header = false, .skip = 0, .all_rows = true}};
  plan.others = Wanted::numbers;
  ReadReport report;
  const Table table = read_planned(path, plan, report);
  Matrix matrix(table.rows(), table.cols());
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index col = 0; col < table.cols(); ++col) {
      matrix(row, col) = table[col].number(row);
      if (table[col].is_missing(row))
        fail<DataError>("{}: the value is missing", table.place(row, col));
    }
  }
  return matrix;
}

}  // namespace randlearn::cli
