#pragma once

#include <vector>

#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/rows.h"

namespace randlearn {

/// The matrix is about left · diag(values) · right.
struct Svd {
  Matrix left;                 ///< rows × rank, with orthonormal columns.
  std::vector<double> values;  ///< Falling.
  Matrix right;                ///< rank × columns, with orthonormal rows.
};

/// The leading singular triplets: `n_components` of them, or as few as leave an error of spectral
/// norm at most `tolerance`. It reads the options of the `method` "svd".
Svd randomized_svd(const Rows& matrix, const Options& options, const Monitor& monitor = {});

}  // namespace randlearn
