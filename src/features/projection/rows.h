#pragma once

// What is done to a user's matrix, whether dense or sparse.

#include <vector>

#include "core/context.h"
#include "randlearn/rows.h"

namespace randlearn {

template <class R>
using ValueOf = std::remove_cvref_t<decltype(*R::values)>;

template <class T>
In<T> view_of(const DenseRows<T>& rows) {
  return {rows.values, rows.rows, rows.cols, rows.cols};
}

/// On average, and at least 1.
template <class T>
Index entries_per_row(const DenseRows<T>& rows) {
  return rows.cols;
}

template <class T>
Index entries_per_row(const SparseRows<T>& rows) {
  return 1 + (rows.rows > 0 ? (rows.starts[rows.rows] - rows.starts[0]) / rows.rows : 0);
}

struct Shape {
  Index rows;
  Index cols;
};

/// Refuses a shape that cannot be, and a sparse structure that points outside it.
Shape checked_shape(const Rows& rows);

/// Refuses a value that is not finite, by its row and column.
double largest_magnitude(ThreadPool& pool, const Rows& rows);

/// The rows at `positions`, as a dense matrix without the columns in which a sparse one has no
/// entry.
Matrix compact_rows(const Rows& rows, const std::vector<Index>& positions);

/// out = the rows from `first` on · b, on one thread.
template <class T>
void multiply_rows(const DenseRows<T>& rows, Index first, In<T> b, View<T> out);
template <class T>
void multiply_rows(const SparseRows<T>& rows, Index first, In<T> b, View<T> out);

/// Calls `task(first, count, worker)` on all threads for ranges that cover the rows, and reports
/// progress in between. `work` is about the operations that a row takes.
void for_row_ranges(Context& context, std::string_view stage, Index rows, Index work,
                    const std::function<void(Index, Index, int)>& task);

}  // namespace randlearn
