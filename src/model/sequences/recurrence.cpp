#include "model/sequences/recurrence.h"

#include "core/fail.h"
#include "data/split.h"

namespace randlearn {

Table with_steps(const Table& table, bool trees, Index steps) {
  const bool has_trees = table.groups() != nullptr && !table.groups()->parents.empty();
  if (trees && !has_trees)
    fail<DataError>("{}: the `method` tree-esn takes trees, but these are rows", table.place());
  if (!trees && has_trees)
    fail<DataError>("{}: these are trees, which only the `method` tree-esn takes", table.place());
  if (table.groups() != nullptr) return table;
  const Index rows = table.cols() > 0 ? table.rows() : steps;
  if (rows == 0) fail<DataError>("{}: there are no rows", table.place());
  return table.in_sequences({rows});
}

Index first_change(const Table& table, const Groups& groups) {
  for (Index group = 0; group < groups.count(); ++group) {
    const Index first = groups.starts[group];
    for (Index row = first + 1; row < groups.starts[group + 1]; ++row) {
      const auto differs = [&](const Column& column) {
        return column.is_categorical() ? column.code(row) != column.code(first)
                                       : column.number(row) != column.number(first);
      };
      if (std::any_of(table.columns().begin(), table.columns().end(), differs)) return row;
    }
  }
  return -1;
}

Table one_for_each(const Table& table, const Groups& groups) {
  if (table.cols() == 0 || table.rows() == groups.count()) return table;
  if (table.rows() != groups.starts.back())
    fail<UsageError>("there are {} rows of targets or weights for {} sequences or trees",
                     table.rows(), groups.count());
  if (const Index row = first_change(table, groups); row >= 0) {
    fail<DataError>(
        "{}: the value is missing or changes within its sequence, but `per` is sequence",
        table.place(row, table.cols() == 1 ? 0 : -1));
  }
  return take_rows(table, std::span(groups.starts).first(groups.count()));
}

void refuse_gaps(const Table& table, Index col) {
  const Column& column = table[col];
  for (Index row = 0; row < table.rows(); ++row) {
    if (column.is_missing(row)) {
      fail<DataError>(
          "{}: the value is missing (NaN), and every later state would depend on it; fill it in",
          table.place(row, col));
    }
  }
}

StepInputs::StepInputs(const Encoder& encoder, const Table& table, bool trees, Index steps)
    : table_(with_steps(table, trees, steps)), rows_{table_.rows()}, encoded_(encoder, table_) {
  for (const Index col : encoded_.positions()) {
    if (!table_[col].is_categorical()) refuse_gaps(table_, col);
  }
}

}  // namespace randlearn
