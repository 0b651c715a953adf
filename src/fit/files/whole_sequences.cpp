#include "fit/files/whole_sequences.h"

#include <numeric>
#include <utility>

#include "core/fail.h"
#include "core/machine.h"
#include "core/text.h"
#include "data/join.h"
#include "data/split.h"
#include "fit/files/reading.h"

namespace randlearn::files {
namespace {

std::string_view name_at(const Column& names, Index row) {
  return names.is_missing(row) ? std::string_view() : names.levels()[names.code(row)];
}

// For each level its place among the sequences: by first appearance, or with 9 before 10.
std::vector<Index> places_of(const Column& names, bool by_name) {
  std::vector<Index> places(names.levels().size(), -1);
  std::vector<std::int32_t> levels;
  for (Index row = 0; row < names.rows(); ++row) {
    if (std::exchange(places[names.code(row)], 0) < 0) levels.push_back(names.code(row));
  }
  const auto key = [&](std::int32_t level) {
    return std::pair(names.levels()[level].size(), std::string_view(names.levels()[level]));
  };
  if (by_name) std::ranges::sort(levels, {}, key);
  for (Index i = 0; i < std::ssize(levels); ++i) places[levels[i]] = i;
  return places;
}

}  // namespace

std::optional<Index> SequenceRules::names_in(const Table& table) const {
  return table.find(column.empty() ? usual : column_names(table, {column}).at(0));
}

Table SequenceRules::in_sequences(const Table& table) const {
  const std::optional<Index> col = names_in(table);
  return col ? table.in_sequences_by(table[*col].name()) : table;
}

RowOrder gathering(const Table& table, const SequenceRules& rules, bool by_name) {
  const std::optional<Index> col = rules.names_in(table);
  if (!col) return RowOrder();
  const Column names = table[*col].to_categories();
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (std::ranges::any_of(rows, [&](Index row) { return names.is_missing(row); }))
    return RowOrder();
  const std::vector<Index> places = places_of(names, by_name);
  std::ranges::stable_sort(rows, {}, [&](Index row) { return places[names.code(row)]; });
  RowOrder order(std::move(rows));
  const bool timed =
      !order.as_given() && rules.times(order.sorted(table).in_sequences_by(names.name()));
  return timed ? order : RowOrder();
}

std::vector<Table> WholeSequences::take(const FileBlock& block) {
  std::vector<Table> ready;
  starts_file_ = starts_file_ || block.opens_file;
  Table table = block.table;
  if (starts_file_ && !sorts_ && table.rows() > 0) table = after_earlier_file(table, ready);
  if (table.rows() > 0) {
    if (std::exchange(starts_file_, false)) {
      latest_.reset();
      sorts_ = sorts_ || (!block.last && needs_sorting(table));
    }
    hold(table);
  }
  const bool ends_names = block.last || (block.ends_file && rules_.separate_files);
  const bool named = !held_.empty() && rules_.names_in(held_[0]);
  if (named ? ends_names : block.ends_file) {
    release(true, ready);
    sorts_ = false;
  } else if (!sorts_ && table.rows() > 0 && (named || !rules_.one_piece)) {
    release(!named, ready);
  }
  if (ends_names) ended_.clear();
  return ready;
}

// Ends the sequence that an earlier file left open, with any rows that it has here. Returns the
// other rows, which are none if it may go on still.
Table WholeSequences::after_earlier_file(const Table& table, std::vector<Table>& ready) {
  if (held_.empty()) return table;
  Index count = 0;
  if (const std::optional<Index> col = rules_.names_in(table)) {
    const Column open = held_[0][rules_.names_in(held_[0]).value()].to_categories();
    const Column names = table[*col].to_categories();
    while (count < table.rows() && name_at(names, count) == name_at(open, 0)) ++count;
  }
  if (count > 0) hold(row_range(table, 0, count));
  if (count < table.rows()) release(true, ready);
  return count > 0 ? row_range(table, count, table.rows() - count) : table;
}

bool WholeSequences::needs_sorting(const Table& table) const {
  return rules_.names_in(table) ? !gathering(table, rules_).as_given()
                                : !RowOrder(table, rules_.times(table)).as_given();
}

// Files may order their columns differently, and may have some that the model does not use.
void WholeSequences::hold(const Table& table) {
  std::vector<std::string> shared = (held_.empty() ? table : held_[0]).names();
  std::erase_if(shared, [&](const std::string& name) { return !table.find(name); });
  held_.push_back(table);
  double cells = 0;
  for (Table& piece : held_) {
    if (piece.names() != shared) piece = piece.select(shared);
    cells += static_cast<double>(piece.rows() * (piece.cols() + 1));
  }
  require_memory(3 * sizeof(double) * cells, table.place() + ": putting its sequences together",
                 sorts_ ? "sort the rows by sequence, and oldest first" : "give shorter ones");
}

void WholeSequences::release(bool all, std::vector<Table>& ready) {
  if (held_.empty()) return;
  Table rows = join_tables(std::exchange(held_, {}));
  if (!all) {
    const Column names = rows[rules_.names_in(rows).value()].to_categories();
    Index first = rows.rows() - 1;
    while (first > 0 && names.code(first - 1) == names.code(first)) --first;
    held_ = {row_range(rows, first, rows.rows() - first)};
    if (first == 0) return;
    rows = row_range(rows, 0, first);
  }
  note_ends(rows);
  ready.push_back(std::move(rows));
}

// Refuses rows that belong among those that have been released.
void WholeSequences::note_ends(const Table& rows) {
  const std::optional<Index> col = rules_.names_in(rows);
  if (!col) return follow_times(latest_, rows, rules_.times(rows));
  const Column names = rows[*col].to_categories();
  std::vector<bool> seen(names.levels().size());
  for (Index row = 0; row < rows.rows(); ++row) {
    if (names.is_missing(row) || seen[names.code(row)]) continue;
    seen[names.code(row)] = true;
    const auto [earlier, is_new] = ended_.emplace(name_at(names, row), rows.source());
    if (is_new) continue;
    fail<DataError>("{}: the sequence {} has already ended in {}; sort all rows by sequence{}",
                    rows.place(row, *col), quote(earlier->first), earlier->second,
                    earlier->second == rows.source()
                        ? ", and then by time"
                        : ", or if each file has sequences of its own, pass `separate_files`");
  }
}

}  // namespace randlearn::files
