#include "data/split.h"

#include <algorithm>
#include <numeric>

#include "data/targets.h"
#include "random/stream.h"

namespace randlearn {
namespace {

Column take_values(const Column& column, std::span<const Index> rows) {
  if (column.is_categorical()) {
    std::vector<std::int32_t> codes(rows.size());
    std::transform(rows.begin(), rows.end(), codes.begin(),
                   [&](Index row) { return column.code(row); });
    return Column::categories(column.name(), std::move(codes), column.levels(),
                              column.label_type());
  }
  std::vector<double> values(rows.size());
  std::transform(rows.begin(), rows.end(), values.begin(),
                 [&](Index row) { return column.number(row); });
  return Column::numbers(column.name(), std::move(values));
}

Dataset take_all(const Dataset& data, std::span<const Index> rows) {
  return {take_rows(data.inputs, rows), take_rows(data.targets, rows),
          take_rows(data.weights, rows)};
}

// Spreads each class evenly over the order, starting at its front.
void stratify(std::vector<Index>& order, const Column& classes) {
  std::vector<double> totals(classes.levels().size());
  for (const Index row : order) ++totals[classes.code(row)];
  std::vector<double> seen(totals.size());
  std::vector<double> places(classes.rows());
  for (const Index row : order) places[row] = seen[classes.code(row)]++ / totals[classes.code(row)];
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return places[a] < places[b]; });
}

}  // namespace

Table take_rows(const Table& table, std::span<const Index> rows) {
  std::vector<Column> columns;
  for (const Column& column : table.columns())
    columns.push_back(take_values(column, rows).read_as(column.reading()));
  return Table(std::move(columns));
}

Table row_range(const Table& table, Index first, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return take_rows(table, rows);
}

Split random_split(const Dataset& data, Task task, Index train_rows, std::uint64_t seed,
                   Index repeat) {
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  drop_untargeted(data.targets, rows);
  std::vector<Index> order(rows.count);
  for (Index i = 0; i < rows.count; ++i) order[i] = rows[i];
  Stream(seed, Purpose::split, repeat).shuffle_front(order, rows.count);
  if (task == Task::classification) stratify(order, data.targets[0].to_categories());
  return {task, take_all(data, std::span(order).first(train_rows)),
          take_all(data, std::span(order).subspan(train_rows))};
}

}  // namespace randlearn
