#include "fit/files/reading.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "core/context.h"
#include "core/fail.h"
#include "core/spool.h"
#include "core/text.h"

namespace randlearn::files {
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

// A file without names has the columns of the model's own file, with or without the targets, or
// else just the inputs.
std::vector<std::string> names_by_position(const ModelInfo& model, const std::string& source,
                                           Index count, const Listener::Hear& warn) {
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
    return !name.empty() && contains(model.targets, name);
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

ReadPlan read_plan_of(const DataFiles& data, const Options& options) {
  ReadPlan plan{data.read};
  add_columns(plan.categorical, data.read.categorical);
  add_columns(plan.numeric, data.read.numeric);
  plan.threads = Context(options).threads();
  return plan;
}

bool find_all_columns(ReadPlan& plan, const DataFiles& data, const FileBlock& front) {
  const auto can_be_read_again = [](const std::string& path) {
    return size_of_file(path) || PipeCopy::of(path);
  };
  if (front.report.format != "libsvm" || front.last || !plan.expected.empty() ||
      !std::all_of(data.paths.begin(), data.paths.end(), can_be_read_again))
    return false;
  plan.expected = outermost_inputs(data.paths, plan);
  return true;
}

void check_columns(const DataFiles& data, const Table& table) {
  column_names(table, data.read.categorical);
  column_names(table, data.read.numeric);
  for (const auto& [name, factor] : data.read.multiply) {
    const Table column = table.select({name});
    if (column[0].is_categorical())
      fail<UsageError>("{}: `multiply` needs numbers", column.place(-1, 0));
  }
}

Table read_whole(const DataFiles& data, const ReadPlan& plan, const Listener& listener,
                 ReadReport* report) {
  ReadReport found;
  Table table;
  try {
    table = read_planned(data.paths.at(0), plan, found, listener.monitor);
  } catch (const DataError&) {
    listener.warn(found.warnings);  // since a wrong guess may be the cause
    throw;
  }
  listener.warn(found.warnings);
  check_columns(data, table);
  if (report != nullptr) *report = std::move(found);
  return table;
}

// A model starts with the length of its header: a multiple of 8, whose high bytes are zero.
bool is_saved_file(const std::string& path) {
  std::error_code error;
  if (path.ends_with(".safetensors")) return true;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::array<char, 9> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  if (start[8] != '{' && is_converted(path)) return false;
  const bool sized = start[0] % 8 == 0 && start[5] == 0 && start[6] == 0 && start[7] == 0;
  return std::filesystem::file_size(path, error) >= 8 &&
         (sized || (start[7] == 0 && start[6] == 0 && start[8] == '{'));
}

std::string files_name(const std::vector<std::string>& paths) {
  return input_name(paths[0]) +
         (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

ReadPlan with_types_of(const ModelInfo& model, ReadPlan plan, const Listener::Hear& warn) {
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
  plan.name_columns = [model, warn](const std::string& source, Index count) {
    return names_by_position(model, source, count, warn);
  };
  return plan;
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

Table exposure_in(const Table& table, const std::string& argument) {
  return argument.empty() ? Table() : table.select({column_name(table, argument)});
}

Table without_exposure(const ModelInfo& model, const Table& columns, const Table& exposure) {
  const auto is_it = [&](const InputInfo& input) { return exposure.find(input.name).has_value(); };
  return exposure.cols() == 0 || std::ranges::any_of(model.inputs, is_it)
             ? columns
             : columns.drop(exposure.names());
}

std::string exposure_for(const ModelInfo& model, const DataFiles& data) {
  return data.exposure.empty() ? model.exposure.value_or("") : data.exposure;
}

void add_columns(std::vector<std::string>& list, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    list.push_back(argument);
    for (const std::string_view piece : split(argument, ",")) list.emplace_back(piece);
  }
}

}  // namespace randlearn::files
