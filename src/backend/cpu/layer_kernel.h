#pragma once

// The hidden layer on one thread, without allocating. A row's result has the same bits whichever
// rows come with it.

#include <string>
#include <variant>

#include "backend/cpu/packed_layer.h"
#include "core/sparse_block.h"

namespace randlearn::cpu {

/// Sparse rows, with the layer's `sums_at` their base.
template <class T>
struct SparseInputs {
  const SparseBlock<T>& block;
  const T* base_sums;
};

/// Dense rows, or sparse ones, whose time follows their entries.
template <class T>
using LayerInputs = std::type_identity_t<std::variant<In<T>, SparseInputs<T>>>;

/// outᵢⱼ = (hⱼ(xᵢ) − shiftⱼ) · scaleᵢ
template <class T>
void layer_features(const PackedLayer<T>& layer, const LayerInputs<T>& x, const T* shift,
                    In<T> scale, View<T> out);

/// The readout of the layer, which never leaves the L1 cache.
template <class T>
void layer_predict(const PackedLayer<T>& layer, const PackedReadout<T>& readout,
                   const LayerInputs<T>& x, View<double> out);

/// Rows for each task: a whole number of the kernel's tiles.
inline constexpr Index kLayerGrain = 96;

/// The instruction set that the kernels dispatch to.
std::string simd_target();

}  // namespace randlearn::cpu
