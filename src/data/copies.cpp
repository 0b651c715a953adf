#include "data/copies.h"

#include <algorithm>
#include <bit>
#include <set>

#include "data/sparse.h"

namespace randlearn {
namespace {

bool has_many_values(const Column& column, const RowSet& rows) {
  constexpr std::size_t kMany = 20;
  std::set<double> values;
  for (Index i = 0; !column.is_categorical() && i < rows.count && values.size() < kMany; ++i) {
    if (!column.is_missing(rows[i])) values.insert(column.number(rows[i]));
  }
  return values.size() == kMany;
}

std::uint64_t cell_bits(const Column& column, Index row) {
  return column.is_categorical() ? column.code(row)
                                 : std::bit_cast<std::uint64_t>(column.number(row));
}

}  // namespace

std::optional<RowSet> merge_copies(const Table& inputs, const Table& targets, const RowSet& rows) {
  // Cell by cell, the search would cost what a dense table does.
  if (inputs.rows() * inputs.cols() > 10'000'000 && SparseLayout::of(inputs.columns()))
    return std::nullopt;
  std::vector<Column> columns = inputs.columns();
  if (std::none_of(columns.begin(), columns.end(),
                   [&](const Column& column) { return has_many_values(column, rows); })) {
    return std::nullopt;
  }
  columns.insert(columns.end(), targets.columns().begin(), targets.columns().end());
  const auto compare = [&](Index a, Index b) {
    for (const Column& column : columns) {
      const auto order = cell_bits(column, rows[a]) <=> cell_bits(column, rows[b]);
      if (std::is_neq(order)) return order;
    }
    return std::strong_ordering::equal;
  };
  std::vector<Index> order(rows.count);
  for (Index i = 0; i < rows.count; ++i) order[i] = i;
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return std::is_lt(compare(a, b)); });

  std::vector<double> totals(inputs.rows());  // at the first row of each run
  Index alone = 0;
  for (Index first = 0, next = 0; first < rows.count; first = next) {
    for (; next < rows.count && std::is_eq(compare(order[first], order[next])); ++next) {
      totals[rows[order[first]]] += rows.weight(order[next]);
    }
    if (next == first + 1) ++alone;
  }
  if (2 * alone > rows.count) return std::nullopt;
  RowSet merged{inputs.rows()};
  merged.reweight([&](Index row) { return totals[row]; });
  return merged;
}

}  // namespace randlearn
