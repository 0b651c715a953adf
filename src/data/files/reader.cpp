#include "data/files/reader.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/limits.h"
#include "core/machine.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/files/cases.h"
#include "data/files/file_cutter.h"
#include "data/values.h"

namespace randlearn {
namespace {

void check_word(std::string_view option, const std::string& value,
                const std::vector<std::string>& choices) {
  if (!value.empty() && !contains(choices, value))
    fail<UsageError>("`{}` must be {}, not {}", option, one_of(choices), quote(value));
}

// Of the columns that a list gives by name or by position from 1.
std::vector<Index> positions_of(const std::vector<std::string>& list, const NameIndex& index,
                                std::size_t count) {
  std::vector<Index> positions;
  for (const std::string& name : list) {
    const bool digits = !name.empty() && std::all_of(name.begin(), name.end(), is_digit);
    const double position = digits ? parse_number(name).value_or(0) : 0;
    if (const auto col = index.find(name)) {
      positions.push_back(static_cast<Index>(*col));
    } else if (position >= 1 && position <= static_cast<double>(count)) {
      positions.push_back(static_cast<Index>(position) - 1);
    }
  }
  return positions;
}

}  // namespace

void ReadPlan::keep_levels(const std::string& column, const std::vector<std::string>& levels) {
  for (const std::string& level : levels) {
    if (!level.empty() && is_standard_missing(level)) kept[folded(column)].push_back(level);
  }
}

void check_read_options(const ReadOptions& options) {
  check_word("format", options.format, {"csv", "arff", "libsvm", "npy", "ts", "ucr"});
  check_word("date_order", options.date_order, {"dmy", "mdy", "ymd"});
  if (options.decimal) check_word("decimal", {*options.decimal}, {".", ","});
  if (options.skip.value_or(0) < 0) fail<UsageError>("`skip` cannot be negative");
  const char delimiter = options.delimiter.value_or(',');
  if (delimiter != '\t' && (!is_gap({&delimiter, 1}) ||
                            std::string_view("\".-+").find(delimiter) != std::string_view::npos))
    fail<UsageError>("`delimiter` cannot be {}", quote({&delimiter, 1}));
}

std::string text_format(std::string_view text, const ReadPlan& plan) {
  if (!plan.format.empty()) return plan.format;
  if (!plan.delimiter && is_ts(text)) return "ts";
  if (plan.takes_cases && !plan.header.value_or(false) && is_ucr(text)) return "ucr";
  if (!plan.delimiter && is_arff(text)) return "arff";
  return !plan.delimiter && is_libsvm(text) ? "libsvm" : "csv";
}

std::vector<std::string> FileReading::names_for(Index count) const {
  return plan.name_columns ? plan.name_columns(source, count) : numbered_columns(count);
}

std::vector<std::string> numbered_columns(Index count) {
  return vector_of(count, [](Index col) { return fmt::format("column {}", col + 1); });
}

std::vector<Wanted> FileReading::wanted(const std::vector<std::string>& names) const {
  std::vector<Wanted> wanted(names.size(), plan.others);
  const NameIndex index(names);
  const auto mark = [&](const std::vector<std::string>& list, Wanted kind) {
    for (const Index col : positions_of(list, index, names.size())) wanted[col] = kind;
  };
  mark(plan.open, Wanted::anything);
  mark(plan.were_numbers, Wanted::more_numbers);
  mark(plan.labels, Wanted::labels);
  mark(plan.were_categories, Wanted::more_labels);
  mark(plan.unused, Wanted::nothing);
  mark(plan.amounts, Wanted::numbers);
  mark(plan.numeric, Wanted::numbers);
  mark(plan.categorical, Wanted::texts);
  for (const Index col : verbatim(names)) {
    if (wanted[col] == Wanted::nothing && report.format != "csv") wanted[col] = Wanted::texts;
  }
  return wanted;
}

std::vector<Index> FileReading::verbatim(const std::vector<std::string>& names) const {
  if (plan.verbatim.empty()) return {};
  const std::vector<Index> all = positions_of(plan.verbatim, NameIndex(names), names.size());
  const std::set<Index> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

void FileReading::copy_verbatim(const Table& table) const {
  std::vector<Column> columns;
  for (const Index col : verbatim(table.names())) columns.push_back(table[col].to_categories());
  report.verbatim = Table(std::move(columns), source);
}

Column FileReading::numbers(std::string name, std::vector<double> values, Wanted wanted) const {
  if (missing.has_numbers()) {
    for (double& value : values) value = missing.has(value) ? NAN : value;
  }
  const Column column = as_told(Column::numbers(std::move(name), std::move(values)));
  if (wanted == Wanted::anything || wanted == Wanted::more_numbers)
    return column.read_as(Reading::automatic);
  return wants_categories(wanted) ? column.to_categories() : column;
}

Column FileReading::as_told(const Column& numbers) const {
  const auto is_it = [&](const std::string& name) {
    return folded(name) == folded(numbers.name());
  };
  const auto factor = std::find_if(plan.multiply.begin(), plan.multiply.end(),
                                   [&](const auto& entry) { return is_it(entry.first); });
  if (factor != plan.multiply.end()) {
    const auto scaled = [&](double value) { return value * factor->second; };
    return Column::numbers(numbers.name(), numbers_in(numbers, scaled))
        .written_as({.vouched = true});
  }
  if (std::none_of(plan.numeric.begin(), plan.numeric.end(), is_it)) return numbers;
  Notation notation = numbers.notation();
  notation.vouched = true;
  return numbers.written_as(std::move(notation));
}

Column FileReading::texts(const Column& texts, TypingRules rules, const std::vector<Index>& lines,
                          std::vector<std::string>& warnings) const {
  const auto place = [&](Index row) {
    return fmt::format("{}, column {}", row < 0 ? source : place_of_line(source, lines[row]),
                       quote(texts.name()));
  };
  if (rules.wanted == Wanted::nothing) rules.wanted = Wanted::texts;
  rules.decimal = plan.decimal;
  rules.tolerant = plan.tolerant;
  if (const auto known = plan.kept.find(folded(texts.name())); known != plan.kept.end())
    rules.kept.insert(rules.kept.end(), known->second.begin(), known->second.end());
  if (const auto known = plan.decimals.find(folded(texts.name())); known != plan.decimals.end())
    rules.known_decimal = rules.known_decimal.value_or(known->second);
  Column column = typed(texts, rules, place, warnings);
  if (!column.is_categorical()) return as_told(column);
  // A column that is wanted as text may still be matched with a model's dates.
  const bool undeclared = rules.wanted != Wanted::texts || !plan.expected.empty();
  if (plan.date_order.empty() || !undeclared) return column;
  if (plan.date_order == "ymd") return column.read_as(Reading::year_first);
  return column.read_as(plan.date_order == "dmy" ? Reading::day_first : Reading::month_first);
}

void FileReading::require_room(Index rows, Index cols) const {
  require_memory(8 * static_cast<double>(rows) * static_cast<double>(cols),
                 fmt::format("{}: a table of {} rows and {} columns", source, rows, cols),
                 "use part of it");
}

void TextCollector::add(std::string_view cell) {
  if (levels_.size() > kMostTexts) return;
  const auto [level, is_new] = known_.try_emplace(cell, levels_.size());
  if (is_new) levels_.emplace_back(cell);
  codes_.push_back(level->second);
}

Column TextCollector::finish(std::string name, const std::string& source, bool converted) && {
  if (levels_.size() > kMostTexts) {
    fail<DataError>("{}, column {}: there are more than {} different texts, which is the limit",
                    source, quote(name), kMostTexts);
  }
  known_ = {};
  if (converted) std::ranges::transform(levels_, levels_.begin(), restored);
  return Column::categories(std::move(name), std::move(codes_), std::move(levels_));
}

namespace {

Table parse_any_format(Bytes bytes, const FileReading& file) {
  const std::string& source = file.source;
  const ReadPlan& plan = file.plan;
  ReadReport& report = file.report;
  std::string& format = report.format = plan.format;
  if (format == "npy" || (format.empty() && is_npy(bytes))) {
    format = "npy";
    return read_npy(bytes, file);
  }
  const std::string_view text = decode(bytes, plan.charset, source, report, plan.threads);
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    if (plan.may_be_empty) return {};
    fail<DataError>("{}: the file is empty", source);
  }
  format = text_format(text, plan);
  if (format == "arff") return read_arff(text, file);
  if (format == "libsvm") return read_libsvm(text, file);
  CaseLayout layout{format == "ucr"};
  return format == "csv" ? read_delimited(text, file) : read_cases(text, file, layout);
}

}  // namespace

Table parse_table(Bytes bytes, const std::string& source, const ReadPlan& plan, ReadReport& report,
                  const Monitor& monitor) {
  check_read_options(plan);
  decompress(bytes, source, report);
  const FileReading file{source, plan, report, monitor};
  Table table = parse_any_format(std::move(bytes), file);
  if (report.format != "csv") file.copy_verbatim(table);
  return table;
}

Table read_planned(const std::string& path, const ReadPlan& plan, ReadReport& report,
                   const Monitor& monitor) {
  check_read_options(plan);
  if (is_converted(path)) {
    FileCutter whole(path, plan, {.whole = SIZE_MAX - 1});
    return whole.parse(whole.cut(), report, monitor);
  }
  return parse_table(read_file(path, plan.threads), input_name(path), plan, report, monitor);
}

Table read_table(const std::string& path, const ReadOptions& options, ReadReport* report,
                 const Monitor& monitor) {
  ReadReport found;
  Table table = read_planned(path, {options}, found, monitor);
  if (report != nullptr) *report = std::move(found);
  return table;
}

}  // namespace randlearn
