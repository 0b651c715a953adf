#pragma once

#include <vector>

#include "backend/layer.h"
#include "core/array.h"

namespace randlearn::cpu {

/// A hidden layer laid out for the SIMD kernel, whatever the vector width.
///
/// Neurons come in panels of 128 bytes, and each group starts a new one. A panel holds a row of
/// biases and then a row for each input. Neurons are in their affine form.
template <class T>
struct PackedLayer {
  static constexpr Index kPanel = 128 / sizeof(T);
  static constexpr Index kMaxStrip = 256;

  /// Neurons of one kind whose outputs for a few rows fit in the L1 cache.
  struct Strip {
    Activation activation;
    Index first;  ///< In the layer.
    Index count;
    Index slot;  ///< In the padded order.
  };

  explicit PackedLayer(const Layer& layer);

  [[nodiscard]] const T* panel(Index slot) const { return panels.row(slot / kPanel); }

  /// 1 × slots: each neuron's affine sum for one row of inputs.
  [[nodiscard]] Array<T> sums_at(const std::vector<double>& row) const;

  Index inputs;
  Index slots = 0;
  std::vector<Strip> strips;
  Array<T> panels;
  Array<T> gammas;  ///< 1 × slots
};

/// A linear readout in a packed layer's order. Each output's coefficients are divided by their
/// largest, so that float32 holds them whatever the target's units.
template <class T>
struct PackedReadout {
  PackedReadout(const PackedLayer<T>& layer, const Matrix& coefficients,
                std::vector<double> intercepts);

  /// From sums with `weights` to the outputs.
  void restore(View<double> sums) const {
    for (Index i = 0; i < sums.rows; ++i) {
      for (Index k = 0; k < sums.cols; ++k) sums(i, k) = sums(i, k) * scales[k] + offsets[k];
    }
  }

  Array<T> weights;  ///< outputs × slots
  std::vector<double> scales;
  std::vector<double> offsets;
};

}  // namespace randlearn::cpu
