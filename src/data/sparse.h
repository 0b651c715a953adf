#pragma once

// Columns that share one matrix in compressed sparse rows. Any code can read them a cell at a time,
// and code that knows the layout skips the zeros.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/fail.h"
#include "randlearn/table.h"

namespace randlearn {

/// Refuses a structure that points outside the matrix.
template <class T>
void check_structure(const SparseRows<T>& rows) {
  for (Index i = 0; i < rows.rows; ++i) {
    if (rows.starts[i] < 0 || rows.starts[i] > rows.starts[i + 1] ||
        rows.starts[i + 1] > rows.starts[rows.rows])
      fail<DataError>("row {}: its entries run from {} to {}, but the starts must rise", i,
                      rows.starts[i], rows.starts[i + 1]);
    for (Index at = rows.starts[i]; at < rows.starts[i + 1]; ++at) {
      if (rows.columns[at] < 0 || rows.columns[at] >= rows.cols) {
        fail<DataError>("row {}: an entry is in column {}, but there are {} columns", i,
                        rows.columns[at], rows.cols);
      }
    }
  }
}

/// Row i has the entries from `starts[i]` up to `starts[i + 1]`, by rising column.
struct SparseStore {
  Index cols = 0;
  std::vector<Index> starts = {0};
  std::vector<std::int32_t> columns = {};
  std::vector<double> values = {};

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }

  void add(std::int32_t column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }

  /// Puts the entries since the last call in order, and adds up those in one place.
  void end_row();

  /// A column for each of the store's. `names` may be empty.
  [[nodiscard]] std::vector<Column> into_columns(const std::vector<std::string>& names) &&;
};

/// Where some columns lie in their store.
class SparseLayout {
 public:
  /// Nothing unless they are different columns of one store, and there is at least one.
  static std::optional<SparseLayout> of(std::span<const Column> columns);

  /// Calls `visit(position among the columns, value)` for each entry of a row.
  template <class Visit>
  void for_entries(Index row, const Visit& visit) const {
    for (Index at = store_->starts[row]; at < store_->starts[row + 1]; ++at) {
      const std::int32_t place = places_[store_->columns[at]];
      if (place >= 0) visit(place, store_->values[at]);
    }
  }

  /// Appends a row to a store whose columns are these.
  void copy_row(Index row, SparseStore& to) const;

 private:
  std::shared_ptr<const SparseStore> store_;
  std::vector<std::int32_t> places_;
};

}  // namespace randlearn
