#include "data/sparse.h"

#include <algorithm>

#include "core/fail.h"
#include "data/values.h"

namespace randlearn {
namespace {

template <class T>
Table copy_sparse(const SparseRows<T>& rows) {
  if (std::min(rows.rows, rows.cols) < 0 || rows.cols > INT32_MAX)
    fail<UsageError>("a sparse matrix cannot have {} rows and {} columns", rows.rows, rows.cols);
  check_structure(rows);
  SparseStore store{rows.cols};
  const Index entries = std::max<Index>(0, rows.starts[rows.rows] - rows.starts[0]);
  store.columns.reserve(entries);
  store.values.reserve(entries);
  for (Index row = 0; row < rows.rows; ++row) {
    for (Index at = rows.starts[row]; at < rows.starts[row + 1]; ++at)
      store.add(rows.columns[at], rows.values[at]);
    store.end_row();
  }
  return Table(std::move(store).into_columns({}));
}

}  // namespace

void SparseStore::end_row() {
  const auto first = columns.begin() + starts.back();
  if (std::adjacent_find(first, columns.end(), std::greater_equal()) != columns.end()) {
    std::vector<std::pair<std::int32_t, double>> entries;
    for (std::size_t at = starts.back(); at < columns.size(); ++at)
      entries.emplace_back(columns[at], values[at]);
    std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first; });
    columns.resize(starts.back());
    values.resize(starts.back());
    for (const auto& [column, value] : entries) {
      if (std::ssize(columns) == starts.back() || columns.back() != column) add(column, 0);
      values.back() += value;
    }
  }
  starts.push_back(std::ssize(columns));
}

std::vector<Column> SparseStore::into_columns(const std::vector<std::string>& names) && {
  const auto shared = std::make_shared<const SparseStore>(std::move(*this));
  return vector_of(shared->cols, [&](Index col) {
    Column column(names.empty() ? "" : names[col], shared->rows());
    column.sparse_ = shared;
    column.sparse_place_ = static_cast<std::int32_t>(col);
    return column;
  });
}

double Column::sparse_number(Index row) const {
  const auto begin = sparse_->columns.begin();
  const auto last = begin + sparse_->starts[row + 1];
  const auto found = std::lower_bound(begin + sparse_->starts[row], last, sparse_place_);
  return found != last && *found == sparse_place_ ? sparse_->values[found - begin] : 0;
}

Table Table::sparse(const SparseRows<double>& rows) { return copy_sparse(rows); }
Table Table::sparse(const SparseRows<float>& rows) { return copy_sparse(rows); }

std::optional<SparseLayout> SparseLayout::of(std::span<const Column> columns) {
  if (columns.empty() || !columns[0].sparse_) return std::nullopt;
  SparseLayout layout;
  layout.store_ = columns[0].sparse_;
  layout.places_.assign(layout.store_->cols, -1);
  for (std::int32_t place = 0; place < std::ssize(columns); ++place) {
    const Column& column = columns[place];
    if (column.sparse_ != layout.store_ || layout.places_[column.sparse_place_] >= 0)
      return std::nullopt;
    layout.places_[column.sparse_place_] = place;
  }
  return layout;
}

void SparseLayout::copy_row(Index row, SparseStore& to) const {
  for_entries(row, [&](std::int32_t place, double value) { to.add(place, value); });
  to.end_row();
}

}  // namespace randlearn
