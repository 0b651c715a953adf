#include <algorithm>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/dates.h"
#include "data/files/bytes.h"
#include "data/files/reader.h"
#include "data/files/records.h"
#include "data/sparse.h"
#include "data/values.h"

// A line is a label and then pairs such as 3:0.5. The inputs that it leaves out are zero.

namespace randlearn {
namespace {

constexpr const char* kLabel = "label";

std::string_view take_word(std::string_view& line) {
  line = trim(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  return word;
}

std::string_view take_row(std::string_view& text) {
  const std::string_view line = take_line(text);
  return trim(line.substr(0, line.find('#')));
}

std::optional<double> index_of(std::string_view text) {
  return std::all_of(text.begin(), text.end(), is_digit) ? parse_number(text) : std::nullopt;
}

struct Entry {
  Index row;
  Index index;
  double value;
};

std::optional<std::pair<double, double>> pair_of(std::string_view word) {
  const std::size_t colon = word.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<double> index = index_of(word.substr(0, colon));
  const std::optional<double> value = parse_number(word.substr(colon + 1));
  return index && value ? std::optional(std::pair(*index, *value)) : std::nullopt;
}

void read_pairs(std::string_view line, const std::string& source, const std::vector<Index>& lines,
                std::vector<Entry>& entries) {
  const std::size_t first = entries.size();
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (word.starts_with("qid:")) continue;
    const auto pair = pair_of(word);
    if (!pair) {
      fail<DataError>(
          "{}, line {}: {} is not a pair such as 3:0.5; correct it, or name the `format`", source,
          lines.back(), quote(word));
    }
    if (pair->first >= kMostColumns) refuse_many_columns(source, lines.back());
    entries.push_back({std::ssize(lines) - 1, static_cast<Index>(pair->first), pair->second});
  }
  const std::span row = std::span(entries).subspan(first);
  std::ranges::sort(row, {}, &Entry::index);
  const auto twice = std::ranges::adjacent_find(row, {}, &Entry::index);
  if (twice != row.end())
    fail<DataError>("{}, line {}: input {} is given twice", source, lines.back(), twice->index);
}

// Those of the file, and any that the reader expects, since zeros leave no trace.
std::pair<Index, Index> index_range(const std::vector<Entry>& entries, const ReadPlan& plan) {
  Index low = 1;
  Index high = 0;
  const auto include = [&](Index index) {
    low = std::min(low, index);
    high = std::max(high, index);
  };
  for (const Entry& entry : entries) include(entry.index);
  for (const std::string_view name : plan.expected) {
    const auto index = name.starts_with('x') ? index_of(name.substr(1)) : std::nullopt;
    if (index && *index < kMostColumns) include(static_cast<Index>(*index));
  }
  return {low, high};
}

// By the width rather than by the share of zeros, so that all blocks of a file agree. A model turns
// numbers into its own categories.
bool stays_sparse(std::span<const Wanted> wanted, const FileReading& file) {
  return wanted.size() > 500 && !file.missing.has_numbers() &&
         (!file.plan.expected.empty() || std::ranges::none_of(wanted, wants_categories));
}

std::vector<Column> sparse_inputs(const std::vector<Entry>& entries, Index low, Index rows,
                                  const std::vector<std::string>& names) {
  SparseStore store{std::ssize(names)};
  for (const Entry& entry : entries) {
    while (store.rows() < entry.row) store.end_row();
    store.add(static_cast<std::int32_t>(entry.index - low), entry.value);
  }
  while (store.rows() < rows) store.end_row();
  return std::move(store).into_columns(names);
}

std::vector<Column> dense_inputs(const std::vector<Entry>& entries, Index low, Index rows,
                                 const std::vector<std::string>& names,
                                 std::span<const Wanted> wanted, const FileReading& file) {
  file.require_room(rows, std::ssize(names) + 1);
  std::vector<std::vector<double>> values(names.size(), std::vector<double>(rows));
  for (const Entry& entry : entries) values[entry.index - low][entry.row] = entry.value;
  return vector_of(std::ssize(names), [&](Index col) {
    return file.numbers(names[col], std::move(values[col]), wanted[col]);
  });
}

}  // namespace

// A number and a time of day are more likely a table.
bool is_libsvm(std::string_view text) {
  bool has_pairs = false;
  for (int rows = 0; rows < 20 && !text.empty();) {
    std::string_view line = take_row(text);
    if (line.empty()) continue;
    ++rows;
    const std::string_view label = take_word(line);
    std::string_view word = pair_of(label) ? label : take_word(line);
    if (word.starts_with("qid:")) word = take_word(line);
    if (word.empty() ? !parse_number(label) : !pair_of(word)) return has_pairs;
    const std::string_view next = take_word(line);
    has_pairs =
        has_pairs || (!word.empty() && (next.empty() ? !is_date(word) : pair_of(next).has_value()));
  }
  return has_pairs;
}

Table read_libsvm(std::string_view text, const FileReading& file, Index first_line) {
  TextCollector labels;
  std::vector<Entry> entries;
  std::vector<Index> lines;
  for (Index number = first_line; !text.empty(); ++number) {
    std::string_view line = take_row(text);
    if (line.empty()) continue;
    lines.push_back(number);
    std::string_view rest = line;
    const std::string_view label = take_word(rest);
    check_cell_length(label, file.source, number);
    const bool labelled = label.find(':') == std::string_view::npos;
    if (label.find(',') != std::string_view::npos) {
      fail<DataError>("{}, line {}: {} is several labels, but a row may have only one", file.source,
                      number, quote(label));
    }
    labels.add(labelled ? label : "");
    read_pairs(labelled ? rest : line, file.source, lines, entries);
  }
  if (lines.empty() && first_line == 1) fail<DataError>("{}: there are no rows", file.source);

  const auto [low, high] = index_range(entries, file.plan);
  std::vector<std::string> names = {kLabel};
  for (Index index = low; index <= high; ++index) names.push_back(fmt::format("x{}", index));
  const std::vector<Wanted> wanted = file.wanted(names);
  std::vector<Column> columns = {file.texts(std::move(labels).finish(kLabel, file.source),
                                            {file.missing, wanted[0]}, lines,
                                            file.report.warnings)};
  names.erase(names.begin());
  const std::span<const Wanted> kinds = std::span(wanted).subspan(1);
  const std::vector<Column> inputs =
      stays_sparse(kinds, file) ? sparse_inputs(entries, low, std::ssize(lines), names)
                                : dense_inputs(entries, low, std::ssize(lines), names, kinds, file);
  columns.insert(columns.end(), inputs.begin(), inputs.end());
  file.report.target = kLabel;
  return Table(std::move(columns), file.source, std::move(lines));
}

}  // namespace randlearn
