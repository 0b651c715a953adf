#include "data/values.h"

#include "data/cases.h"
#include "data/cells.h"

namespace randlearn {

std::set<double> distinct_values(const Column& column, const RowSet& rows, Index most) {
  std::set<double> values;
  for (Index i = 0; i < rows.count && std::ssize(values) < most; ++i) {
    if (!column.is_missing(rows[i]))
      values.insert(column.is_categorical() ? column.code(rows[i]) : column.number(rows[i]));
  }
  return values;
}

Index length_before_gap(std::span<const double> values) {
  Index length = std::ssize(values);
  while (length > 0 && std::isnan(values[length - 1])) --length;
  return length;
}

Column with_gaps(const Column& column, const MissingValues& missing) {
  if (missing.empty() || column.reading() == Reading::seconds) return column;
  if (column.is_categorical()) {
    const std::vector<std::string>& levels = column.levels();
    const auto gaps = vector_of(std::ssize(levels),
                                [&](Index i) -> int { return missing.has(levels[i]) ? 1 : 0; });
    const auto code = [&](Index row) {
      return column.code(row) < 0 || gaps[column.code(row)] == 1 ? -1 : column.code(row);
    };
    return Column::categories(column.name(), vector_of(column.rows(), code), levels,
                              column.label_type())
        .read_as(column.reading())
        .written_as(column.notation());
  }
  if (!missing.has_numbers()) return column;
  const auto unless_gap = [&](double value) { return missing.has(value) ? NAN : value; };
  if (column.is_series()) {
    SeriesCells cells;
    for (Index row = 0; row < column.rows(); ++row) cells.add(column.steps(row));
    std::ranges::transform(cells.values, cells.values.begin(), unless_gap);
    return std::move(cells).finish(column.name());
  }
  Index first = 0;
  while (first < column.rows() && !missing.has(column.number(first))) ++first;
  if (first == column.rows()) return column;
  return Column::numbers(column.name(), numbers_in(column, unless_gap))
      .read_as(column.reading())
      .written_as(column.notation());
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
