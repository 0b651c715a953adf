#pragma once

#include <cstdint>
#include <variant>

#include "randlearn/matrix.h"

namespace randlearn {

/// A borrowed matrix, stored row after row without padding.
template <class T>
struct DenseRows {
  const T* values;
  Index rows;
  Index cols;
};

/// A borrowed matrix in compressed sparse row (CSR) form: row i has the entries from `starts[i]` up
/// to `starts[i + 1]`. Entries in one place add up.
template <class T>
struct SparseRows {
  const T* values;
  const std::int32_t* columns;
  const std::int64_t* starts;
  Index rows;
  Index cols;
};

/// Finite numbers. Work on them runs in their own precision.
using Rows =
    std::variant<DenseRows<float>, DenseRows<double>, SparseRows<float>, SparseRows<double>>;

inline Rows rows_of(const Matrix& matrix) {
  return DenseRows<double>{matrix.data(), matrix.rows(), matrix.cols()};
}

}  // namespace randlearn
