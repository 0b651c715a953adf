#include "data/values.h"

namespace randlearn {

std::set<double> distinct_values(const Column& column, const RowSet& rows, Index most) {
  std::set<double> values;
  for (Index i = 0; i < rows.count && std::ssize(values) < most; ++i) {
    if (!column.is_missing(rows[i]))
      values.insert(column.is_categorical() ? column.code(rows[i]) : column.number(rows[i]));
  }
  return values;
}

std::vector<Index> counts_in(const Column& column, const RowSet& rows) {
  std::vector<Index> counts(column.levels().size());
  for (Index i = 0; i < rows.count; ++i) {
    if (column.code(rows[i]) >= 0) ++counts[column.code(rows[i])];
  }
  return counts;
}

std::vector<double> sorted_distinct(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<Index> rising_order(std::span<const double> values) {
  std::vector<Index> order = vector_of(std::ssize(values), std::identity());
  std::ranges::stable_sort(order, {}, [&](Index i) { return values[i]; });
  return order;
}

std::vector<double> numbers_by_level(const Column& column, std::span<const double> meanings) {
  std::vector<double> values(column.rows());
  for (Index row = 0; row < column.rows(); ++row)
    values[row] = column.is_missing(row) ? NAN : meanings[column.code(row)];
  return values;
}

Trend::Trend(std::span<const double> values) {
  for (std::size_t i = 1; i < values.size(); ++i) {
    rises += values[i] > values[i - 1] ? 1 : 0;
    falls += values[i] < values[i - 1] ? 1 : 0;
  }
}

}  // namespace randlearn
