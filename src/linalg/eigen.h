#pragma once

#include <vector>

#include "core/array.h"
#include "core/context.h"

namespace randlearn::linalg {

template <class T>
struct Eigen {
  std::vector<T> values;  ///< Rising.
  Array<T> vectors;       ///< One in each row.
};

/// Of a symmetric matrix with entries of moderate size, given by its lower triangle, which is
/// destroyed. O(n³).
template <class T>
Eigen<T> eigen(Context& context, View<T> lower);

}  // namespace randlearn::linalg
