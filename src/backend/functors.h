#pragma once

// Scalar formulas that are compiled for both the host and the GPU.

#include <cmath>

#include "backend/layer.h"
#include "core/array.h"

namespace randlearn {

/// `sum` is the neuron's affine form; see `AffineNeuron`.
template <class T>
RANDLEARN_SHARED T activate(Activation activation, T sum) {
  switch (activation) {
    case Activation::tanh:
      return std::tanh(sum);
    case Activation::sigmoid:
      return (1 + std::tanh(sum / 2)) / 2;
    case Activation::relu:
      return sum > 0 ? sum : 0;
    case Activation::cos:
      return std::cos(sum);
    case Activation::rbf:
      return sum < 0 ? std::exp(sum) : 1;
    case Activation::linear:
      break;
  }
  return sum;
}

/// 1 − leverage, kept above the rounding of that difference. The dual form gives it directly.
template <class T>
RANDLEARN_SHARED double slack_of(T value, bool dual) {
  const double least_difference = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;
  const double least_value = sizeof(T) == 4 ? 1e-37 : 1e-150;
  const double slack = dual ? value : 1 - static_cast<double>(value);
  const double least = dual ? least_value : least_difference;
  return slack < least ? least : slack;
}

/// A row's squared leave-one-out error, for one of several penalties.
template <class T>
struct LeftOutSquare {
  View<const T> residuals;    ///< A column for each output of each penalty.
  View<const T> leverages;    ///< A column for each penalty.
  View<const double> scales;  ///< One row, with a factor on each output.
  bool dual;

  RANDLEARN_SHARED double operator()(Index row, Index penalty) const {
    double square = 0;
    for (Index k = 0; k < scales.cols; ++k) {
      const double residual = scales(0, k) * residuals(row, penalty * scales.cols + k);
      square += residual * residual;
    }
    const double slack = slack_of(leverages(row, penalty), dual);
    return square / (slack * slack);
  }
};

}  // namespace randlearn
