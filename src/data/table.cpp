#include "randlearn/table.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "core/text.h"
#include "data/files/converted.h"
#include "data/values.h"

namespace randlearn {
namespace {

std::string row_name(const Groups* groups, Index row) {
  if (groups == nullptr) return fmt::format("row {}", row);
  const std::vector<Index>& starts = groups->starts;
  const Index group = std::upper_bound(starts.begin(), starts.end(), row) - starts.begin() - 1;
  if (!groups->parents.empty()) return fmt::format("tree {}, node {}", group, row - starts[group]);
  if (groups->count() == 1) return fmt::format("step {}", row);
  return fmt::format("sequence {}, step {}", group, row - starts[group]);
}

}  // namespace

Column Column::numbers(std::string name, std::vector<double> values) {
  auto owned = std::make_shared<const std::vector<double>>(std::move(values));
  Column column = view(std::move(name), owned->data(), std::ssize(*owned));
  column.owned_ = std::move(owned);
  return column;
}

Column Column::view(std::string name, const double* values, Index rows, Index stride) {
  Column column(std::move(name), rows);
  column.doubles_ = values;
  column.stride_ = stride;
  return column;
}

Column Column::view(std::string name, const float* values, Index rows, Index stride) {
  Column column(std::move(name), rows);
  column.floats_ = values;
  column.stride_ = stride;
  return column;
}

Column Column::categories(std::string name, std::vector<std::int32_t> codes,
                          std::vector<std::string> levels, LabelType type) {
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] < -1 || codes[row] >= std::ssize(levels)) {
      fail<UsageError>("row {}, column {}: code {} is not one of the {} levels, nor -1", row,
                       quote(name), codes[row], levels.size());
    }
  }
  std::unordered_set<std::string_view> seen;
  for (const std::string& level : levels) {
    if (!is_utf8(level)) fail<DataError>("column {}: {} is not UTF-8", quote(name), quote(level));
    if (!seen.insert(level).second) {
      fail<UsageError>("column {}: the level {} is listed twice", quote(name), quote(level));
    }
  }
  Column column(std::move(name), std::ssize(codes));
  column.categories_ =
      std::make_shared<const Categories>(Categories{std::move(codes), std::move(levels), type});
  return column;
}

Column Column::series(std::string name, std::vector<double> values, std::vector<Index> starts) {
  if (starts.empty() || starts[0] < 0 || starts.back() > std::ssize(values) ||
      !std::ranges::is_sorted(starts))
    fail<UsageError>("column {}: the starts must rise, and lie within the values", quote(name));
  std::vector<Index> lengths(starts.size() - 1);
  std::vector<double> means(lengths.size());
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    double count = 0;
    for (Index at = starts[row]; at < starts[row + 1]; ++at) {
      if (std::isnan(values[at])) continue;
      means[row] += values[at];
      ++count;
      lengths[row] = at + 1 - starts[row];
    }
    means[row] = count > 0 ? means[row] / count : NAN;
  }
  Column column = numbers(std::move(name), std::move(means));
  column.series_ = std::make_shared<const Series>(
      Series{std::move(values), std::move(starts), std::move(lengths)});
  return column;
}

Column Column::to_categories() const {
  if (is_categorical()) return *this;
  const std::vector<double> distinct = sorted_distinct(numbers_in(*this));
  std::vector<std::int32_t> codes(rows_, -1);
  for (Index row = 0; row < rows_; ++row) {
    if (is_missing(row)) continue;
    const auto level = std::lower_bound(distinct.begin(), distinct.end(), number(row));
    codes[row] = static_cast<std::int32_t>(level - distinct.begin());
  }
  std::vector<std::string> levels(distinct.size());
  std::transform(distinct.begin(), distinct.end(), levels.begin(), format_number);
  return categories(name_, std::move(codes), std::move(levels), LabelType::number);
}

Column Column::read_as(Reading reading) const {
  Column column = *this;
  column.reading_ = reading;
  return column;
}

const Notation& Column::notation() const {
  static const Notation plain;
  return notation_ ? *notation_ : plain;
}

Column Column::written_as(Notation notation) const {
  Column column = *this;
  column.notation_ =
      notation == Notation() ? nullptr : std::make_shared<const Notation>(std::move(notation));
  return column;
}

Table::Table(std::vector<Column> columns, std::string source, std::vector<Index> lines)
    : columns_(std::move(columns)), source_(std::move(source)) {
  std::unordered_set<std::string_view> names;
  for (Index col = 0; col < cols(); ++col) {
    const Column& column = columns_[col];
    if (column.rows() != rows()) {
      fail<UsageError>("{}: it has {} rows, but the first column has {}", place(-1, col),
                       column.rows(), rows());
    }
    if (!is_utf8(column.name())) fail<DataError>("{}: the name is not UTF-8", place(-1, col));
    if (!column.name().empty() && !names.insert(column.name()).second) {
      fail<DataError>("{}: two columns have this name; rename one", place(-1, col));
    }
  }
  if (lines.empty()) return;
  if (std::ssize(lines) != rows()) {
    fail<UsageError>("{}: {} line numbers for {} rows", place(), lines.size(), rows());
  }
  lines_ = std::make_shared<const std::vector<Index>>(std::move(lines));
}

Table Table::view(const double* values, Index rows, Index cols) {
  return Table(
      vector_of(cols, [&](Index col) { return Column::view("", values + col, rows, cols); }));
}

Table Table::view(const float* values, Index rows, Index cols) {
  return Table(
      vector_of(cols, [&](Index col) { return Column::view("", values + col, rows, cols); }));
}

std::vector<std::string> Table::names() const {
  return vector_of(cols(), [&](Index col) { return columns_[col].name(); });
}

std::optional<Index> Table::find(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &Column::name);
  if (found != columns_.end()) return found - columns_.begin();
  return NameIndex(names()).find(std::string(name));
}

Index Table::require(std::string_view name) const {
  if (const auto col = find(name)) return *col;
  fail<UsageError>("{}: there is no column {}; {}", place(), quote(name), suggest(name, names()));
}

Table Table::select(const std::vector<std::string>& names) const {
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) {
    if (std::count(names.begin(), names.end(), name) > 1) {
      fail<UsageError>("{}: it is asked for twice", place(-1, require(name)));
    }
    columns.push_back(columns_[require(name)]);
  }
  Table selection(std::move(columns), source_);
  selection.lines_ = lines_;
  if (!names.empty()) selection.groups_ = groups_;
  return selection;
}

Table Table::drop(const std::vector<std::string>& names) const {
  Table rest = *this;
  for (const std::string& name : names) {
    rest.columns_.erase(rest.columns_.begin() + rest.require(name));
  }
  return rest;
}

Table Table::with_groups(Groups groups) const {
  const std::vector<Index>& starts = groups.starts;
  if (starts.size() < 2 || starts[0] != 0) fail<DataError>("{}: there are no rows", place());
  for (Index group = 0; group < groups.count(); ++group) {
    if (starts[group + 1] <= starts[group]) fail<DataError>("sequence {} has no steps", group);
  }
  if (cols() > 0 && starts.back() != rows())
    fail<UsageError>("{}: it has {} rows, but the sequences have {} steps", place(), rows(),
                     starts.back());
  if (!groups.ids.empty() && std::ssize(groups.ids) != groups.count())
    fail<UsageError>("there are {} names for {} sequences", groups.ids.size(), groups.count());
  if (!groups.parents.empty() && std::ssize(groups.parents) != starts.back())
    fail<UsageError>("there are {} parents for {} nodes", groups.parents.size(), starts.back());
  for (Index node = 0, tree = -1; node < std::ssize(groups.parents); ++node) {
    const bool root = node == starts[tree + 1];
    tree += root ? 1 : 0;
    const Index parent = groups.parents[node];
    if (root ? parent != -1 : parent < starts[tree] || parent >= node) {
      fail<DataError>(
          "node {}: its parent is {}, but must be an earlier node of its tree, or -1 for the first",
          node, parent);
    }
  }
  Table grouped = *this;
  grouped.groups_ = std::make_shared<const Groups>(std::move(groups));
  return grouped;
}

Table Table::in_sequences(const std::vector<Index>& lengths) const {
  Groups groups{.starts = {0}};
  for (const Index length : lengths) groups.starts.push_back(groups.starts.back() + length);
  return with_groups(std::move(groups));
}

Table Table::in_sequences_by(const std::string& name) const {
  const Index col = require(name);
  const Column ids = columns_[col].to_categories();
  Groups groups{.column = name};
  std::unordered_set<std::int32_t> seen;
  for (Index row = 0; row < rows(); ++row) {
    if (ids.is_missing(row))
      fail<DataError>("{}: the name of the sequence is missing", place(row, col));
    if (row > 0 && ids.code(row) == ids.code(row - 1)) continue;
    groups.starts.push_back(row);
    groups.ids.push_back(ids.levels()[ids.code(row)]);
    if (seen.insert(ids.code(row)).second) continue;
    fail<DataError>(
        "{}: the sequence {} has already ended; sort the rows by sequence, and then by time",
        place(row, col), quote(groups.ids.back()));
  }
  groups.starts.push_back(rows());
  return with_groups(std::move(groups)).drop({name});
}

std::string Table::place(Index row, Index col) const {
  std::string text = source_;
  const auto append = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (row >= 0 && lines_ && !source_.empty()) {
    text = place_of_line(source_, (*lines_)[row]);
  } else if (row >= 0) {
    append(lines_ ? fmt::format("row {}", (*lines_)[row]) : row_name(groups(), row));
  }
  if (col >= 0) {
    const std::string& name = columns_[col].name();
    append("column " + (name.empty() ? std::to_string(col) : quote(name)));
  }
  return text.empty() ? "the table" : text;
}

}  // namespace randlearn
