#pragma once

// All the GPU code that is ours. Each kernel is a formula for one cell of a matrix, and `fill` is
// the one way to launch it.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "backend/bytes.h"
#include "backend/cuda/card.h"
#include "backend/functors.h"

namespace randlearn::cuda {

/// Queues `out(row, col) = formula(row, col)` for all cells at once. Of `out`, a formula may read
/// only its own cell.
template <class Out, class Formula>
void launch(cudaStream_t stream, View<Out> out, const Formula& formula);

template <class Out, class Formula>
void fill(cudaStream_t stream, const View<Out>& out, const Formula& formula) {
  const OnCard on_card;
  if (out.rows > 0 && out.cols > 0) launch<Out, Formula>(stream, out, formula);
}

struct One {
  RANDLEARN_SHARED int operator()(Index /*row*/, Index /*col*/) const { return 1; }
};

template <class T>
struct Square {
  View<const T> in;

  RANDLEARN_SHARED T operator()(Index row, Index col) const { return in(row, col) * in(row, col); }
};

/// Adds a block's product to the float64 sum, or starts the sum with it.
template <class T>
struct Merge {
  View<const double> sum;
  View<const T> part;
  bool add;
  bool lower;

  RANDLEARN_SHARED double operator()(Index row, Index col) const {
    if (lower && col > row) return 0;
    return add ? sum(row, col) + part(row, col) : part(row, col);
  }
};

/// The transpose of some rows as bytes: their features, the digits of their tails, a 1 for each
/// row that is out of range, and zeros around those.
struct Byte {
  View<const float> rows;
  ByteGrid grid;

  RANDLEARN_SHARED int operator()(Index down, Index across) const {
    const Index col = down;
    const Index row = across;
    const Index digit = col - grid.features;
    const Index digits = kDigits * (rows.cols - grid.features);
    if (row >= rows.rows || digit > digits) return 0;
    if (digit < 0) return fits(steps(row, col)) ? static_cast<int>(steps(row, col)) : 0;
    if (digit < digits)
      return digit_of(tail(row, grid.features + digit / kDigits),
                      static_cast<int>(digit % kDigits));
    for (Index j = 0; j < rows.cols; ++j) {
      if (j < grid.features ? !fits(steps(row, j)) : !has_digits(tail(row, j))) return 1;
    }
    return 0;
  }

  RANDLEARN_SHARED static bool fits(float steps) { return steps >= -128 && steps <= 127; }
  [[nodiscard]] RANDLEARN_SHARED float steps(Index row, Index col) const {
    return std::rint(std::fma(rows(row, col), grid.gains(0, col),
                              rows(row, grid.features) * grid.offsets(0, col)));
  }
  [[nodiscard]] RANDLEARN_SHARED float tail(Index row, Index col) const {
    return rows(row, col) * grid.tail_gain;
  }
};

/// A feature as its byte has it.
struct RoundedFeature {
  View<const float> rows;
  ByteGrid grid;

  RANDLEARN_SHARED float operator()(Index row, Index col) const {
    const float root = rows(row, grid.features);
    const float factor = row_factor(root, grid);
    const float exact = std::fma(rows(row, col), grid.gains(0, col), root * grid.offsets(0, col));
    return rows(row, col) + (std::rint(exact * factor) / factor - exact) / grid.gains(0, col);
  }
};

/// As `Merge`, for the product of such bytes.
struct MergeBytes {
  View<const double> sum;
  View<const std::int32_t> part;
  TailProduct<std::int32_t> tail;
  double factor;
  bool add;

  RANDLEARN_SHARED double operator()(Index row, Index col) const {
    if (col > row) return 0;
    const Index faults = tail.features + tail.products.rows;
    if (row == 0 && part(faults, faults) > 0) return NAN;
    const double product = row < tail.features ? part(row, col) : tail(row - tail.features, col);
    return (add ? sum(row, col) : 0) + factor * product;
  }
};

/// Bias, activation, shift and scale of a hidden layer, in one pass over w · x.
template <class T>
struct Neuron {
  View<const T> products;  ///< Not read if there are no inputs.
  View<const T> norms;     ///< ‖x‖² as one column. Read only for RBF neurons.
  View<const std::int32_t> activations;
  View<const T> offsets;
  View<const T> gammas;
  View<const T> shift;
  View<const T> scale;
  bool has_inputs;

  RANDLEARN_SHARED T operator()(Index row, Index col) const {
    const auto activation = static_cast<Activation>(activations(0, col));
    T sum = offsets(0, col);
    if (has_inputs) sum += products(row, col);
    if (has_inputs && activation == Activation::rbf) sum -= gammas(0, col) * norms(row, 0);
    return (activate(activation, sum) - shift(0, col)) * scale(row, 0);
  }
};

/// Flips signs and pads with zeros, for the Walsh-Hadamard transform.
template <class T>
struct SignedPadding {
  View<const T> in;
  View<const T> signs;

  RANDLEARN_SHARED T operator()(Index row, Index col) const {
    return col < in.cols ? in(row, col) * signs(0, col) : 0;
  }
};

/// The Walsh-Hadamard transform over the bits of the column from `step` to below `step · radix`.
template <class T>
struct HadamardStage {
  View<const T> in;
  Index step;
  Index radix;  ///< 2, 4 or 8

  RANDLEARN_SHARED T operator()(Index row, Index col) const {
    const Index bits = step * (radix - 1);
    T sum = 0;
    for (Index other = 0; other <= bits; other += step) {
      const Index shared = other & col;
      const bool odd =
          ((shared & step) != 0) != (((shared & 2 * step) != 0) != ((shared & 4 * step) != 0));
      const T value = in(row, (col & ~bits) | other);
      sum += odd ? -value : value;
    }
    return sum;
  }
};

/// A product with the transpose of a matrix in compressed sparse rows.
template <class T>
struct SparseProduct {
  View<const T> in;
  View<const std::int32_t> starts;
  View<const std::int32_t> inputs;
  View<const T> values;

  RANDLEARN_SHARED T operator()(Index row, Index col) const {
    T sum = 0;
    for (Index at = starts(0, col); at < starts(0, col + 1); ++at) {
      sum += values(0, at) * in(row, inputs(0, at));
    }
    return sum;
  }
};

// The instances of `launch`, for the one file that defines it.
#define RANDLEARN_LAUNCH(Out, Formula) \
  template void launch<Out, Formula>(cudaStream_t, View<Out>, const Formula&)
#define RANDLEARN_LAUNCHES_OF(T)         \
  RANDLEARN_LAUNCH(T, One);              \
  RANDLEARN_LAUNCH(T, Square<T>);        \
  RANDLEARN_LAUNCH(T, Neuron<T>);        \
  RANDLEARN_LAUNCH(T, SignedPadding<T>); \
  RANDLEARN_LAUNCH(T, HadamardStage<T>); \
  RANDLEARN_LAUNCH(T, SparseProduct<T>); \
  RANDLEARN_LAUNCH(double, Merge<T>);    \
  RANDLEARN_LAUNCH(double, LeftOutSquare<T>)
#define RANDLEARN_LAUNCHES                 \
  RANDLEARN_LAUNCHES_OF(float);            \
  RANDLEARN_LAUNCHES_OF(double);           \
  RANDLEARN_LAUNCH(std::int8_t, Byte);     \
  RANDLEARN_LAUNCH(float, RoundedFeature); \
  RANDLEARN_LAUNCH(double, MergeBytes);    \
  RANDLEARN_LAUNCH(std::uint32_t, View<const std::uint32_t>)

}  // namespace randlearn::cuda
