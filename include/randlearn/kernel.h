#pragma once

#include "randlearn/matrix.h"

namespace randlearn {

struct ArcsineOptions {
  double sigma = 10;      ///< The deviation of the weights and biases. From 10 up, little changes.
  bool normalize = true;  ///< Divides by the root of k(x, x) · k(z, z).
};

/// Between each row of `a` and each of `b`: the mean product of infinitely many erf neurons with
/// normal weights (Frénay and Verleysen). Rows should be standardised.
Matrix arcsine_kernel(const Matrix& a, const Matrix& b, const ArcsineOptions& options = {});

}  // namespace randlearn
