#pragma once

// The hidden layer on one thread, without allocating. A row's result has the same bits whichever
// rows come with it.

#include <string>

#include "backend/cpu/packed_layer.h"
#include "core/sparse_block.h"

namespace randlearn::cpu {

/// outᵢⱼ = (hⱼ(xᵢ) − shiftⱼ) · scaleᵢ
template <class T>
void layer_features(const PackedLayer<T>& layer, In<T> x, const T* shift, In<T> scale, View<T> out);

/// The readout of the layer, which never leaves the L1 cache.
template <class T>
void layer_predict(const PackedLayer<T>& layer, const PackedReadout<T>& readout, In<T> x,
                   View<double> out);

/// Sparse rows, with the layer's `sums_at` their base.
template <class T>
struct SparseInputs {
  const SparseBlock<T>& block;
  const T* base_sums;
};

/// The same two, in time that follows the rows' entries.
template <class T>
void layer_features(const PackedLayer<T>& layer, const SparseInputs<T>& x, const T* shift,
                    In<T> scale, View<T> out);
template <class T>
void layer_predict(const PackedLayer<T>& layer, const PackedReadout<T>& readout,
                   const SparseInputs<T>& x, View<double> out);

/// Rows for each task: a whole number of the kernel's tiles.
inline constexpr Index kLayerGrain = 96;

/// The instruction set that the kernels dispatch to.
std::string simd_target();

}  // namespace randlearn::cpu
