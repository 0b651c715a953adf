#pragma once

#include <cstdint>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Encoded rows, each as the few changes that set it apart from one base row. Scaling would
/// otherwise fill in the zeros of a sparse table.
template <class T>
struct SparseBlock {
  std::vector<Index> starts;  ///< Of each row's changes, and then their count.
  std::vector<std::int32_t> inputs;
  std::vector<T> changes;
  std::vector<T> squared_lengths;  ///< Of the whole rows.

  [[nodiscard]] Index rows() const { return std::ssize(squared_lengths); }
};

}  // namespace randlearn
