#pragma once

#include <cmath>
#include <vector>

#include "core/array.h"
#include "core/context.h"

namespace randlearn::linalg {

template <class T>
struct Eigen {
  std::vector<T> values;  ///< Rising.
  Array<T> vectors;       ///< One in each row, for the last so many values.
};

/// Of a symmetric matrix with entries of moderate size, given by its lower triangle, which is
/// destroyed. O(n³). Vectors come only for the values from `least` up, and for the largest.
template <class T>
Eigen<T> eigen(Context& context, View<T> lower, double least = -HUGE_VAL);

/// How many of the rising `values` get no vector.
template <class T>
Index count_below(const std::vector<T>& values, double least) {
  return std::lower_bound(values.begin(), values.end() - 1, least) - values.begin();
}

}  // namespace randlearn::linalg
