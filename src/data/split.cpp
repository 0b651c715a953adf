#include "data/split.h"

#include <algorithm>

#include "data/cases.h"
#include "data/sparse.h"
#include "data/targets.h"
#include "data/values.h"
#include "random/stream.h"

namespace randlearn {
namespace {

Column take_categories(const Column& column, std::span<const Index> rows) {
  std::vector<std::int32_t> places(column.levels().size(), -1);
  for (const Index row : rows) {
    if (!column.is_missing(row)) places[column.code(row)] = 0;
  }
  std::vector<std::string> levels;
  for (std::size_t level = 0; level < places.size(); ++level) {
    if (places[level] < 0) continue;
    places[level] = static_cast<std::int32_t>(levels.size());
    levels.push_back(column.levels()[level]);
  }
  std::vector<std::int32_t> codes(rows.size());
  std::transform(rows.begin(), rows.end(), codes.begin(),
                 [&](Index row) { return column.is_missing(row) ? -1 : places[column.code(row)]; });
  return Column::categories(column.name(), std::move(codes), std::move(levels),
                            column.label_type());
}

Column take_series(const Column& column, std::span<const Index> rows) {
  SeriesCells cells;
  for (const Index row : rows) cells.add(column.steps(row));
  return std::move(cells).finish(column.name());
}

// A few rows at a time, so that a row-major array is read from memory only once.
std::vector<Column> take_dense(const Table& table, std::span<const Index> rows) {
  constexpr std::size_t kRows = 128;
  std::vector<std::vector<double>> numbers(table.cols());
  for (std::size_t first = 0; first < rows.size(); first += kRows) {
    for (Index col = 0; col < table.cols(); ++col) {
      if (table[col].is_categorical()) continue;
      numbers[col].resize(rows.size());
      for (std::size_t i = first; i < std::min(first + kRows, rows.size()); ++i)
        numbers[col][i] = table[col].number(rows[i]);
    }
  }
  return vector_of(table.cols(), [&](Index col) {
    const Column& column = table[col];
    if (column.is_series()) return take_series(column, rows);
    const Column taken = column.is_categorical()
                             ? take_categories(column, rows)
                             : Column::numbers(column.name(), std::move(numbers[col]));
    return taken.read_as(column.reading()).written_as(column.notation());
  });
}

// Spreads each class evenly over the order, starting at its front.
void stratify(std::vector<Index>& order, const Column& classes) {
  std::vector<double> totals(classes.levels().size());
  for (const Index row : order) ++totals[classes.code(row)];
  std::vector<double> seen(totals.size());
  std::vector<double> places(classes.rows());
  for (const Index row : order) places[row] = seen[classes.code(row)]++ / totals[classes.code(row)];
  std::ranges::stable_sort(order, {}, [&](Index row) { return places[row]; });
}

}  // namespace

Table take_rows(const Table& table, std::span<const Index> rows) {
  if (table.cols() == 0) return {};
  std::vector<Index> lines(table.lines().empty() ? 0 : rows.size());
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = table.lines()[rows[i]];
  const std::optional<SparseLayout> sparse = SparseLayout::of(table.columns());
  if (!sparse) return Table(take_dense(table, rows), table.source(), std::move(lines));
  SparseStore store{table.cols()};
  for (const Index row : rows) sparse->copy_row(row, store);
  return Table(std::move(store).into_columns(table.names()), table.source(), std::move(lines));
}

Dataset take_rows(const Dataset& data, std::span<const Index> rows) {
  return {take_rows(data.inputs, rows), take_rows(data.targets, rows),
          take_rows(data.weights, rows), take_rows(data.groups, rows),
          take_rows(data.exposure, rows)};
}

Table row_range(const Table& table, Index first, Index count) {
  return take_rows(table, vector_of(count, [&](Index i) { return first + i; }));
}

Table with_columns(const Table& table, std::vector<Column> columns) {
  return Table(std::move(columns), table.source(), {table.lines().begin(), table.lines().end()});
}

Split random_split(const Dataset& data, Task task, Index train_rows, std::uint64_t seed,
                   Index repeat) {
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  drop_untargeted(data.targets, rows);
  std::vector<Index> order = vector_of(rows.count, [&](Index i) { return rows[i]; });
  Stream(seed, Purpose::split, repeat).shuffle_front(order, rows.count);
  if (task == Task::classification) stratify(order, data.targets[0].to_categories());
  return {task, take_rows(data, std::span(order).first(train_rows)),
          take_rows(data, std::span(order).subspan(train_rows))};
}

}  // namespace randlearn
