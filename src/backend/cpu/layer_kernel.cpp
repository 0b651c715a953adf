#include "backend/cpu/layer_kernel.h"

#include "backend/functors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/layer_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

constexpr Index kTileRows = 6;  // twelve sums, two weights and an input fill AVX2's 16 registers
constexpr Index kWidth = PackedLayer<float>::kMaxStrip;

template <class T>
using Strip = typename PackedLayer<T>::Strip;  // NOLINT(readability-redundant-typename)

// w · x + b for Rows rows and Vectors vectors of neurons, held in registers.
template <Index Rows, Index Vectors, class T>
HWY_INLINE void affine_tile(In<T> x, const T* HWY_RESTRICT panel, T* HWY_RESTRICT out) {
  const Tag<T> d;
  Vec<T> sums[Rows][Vectors];
#pragma GCC unroll 8
  for (Index r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
    for (Index v = 0; v < Vectors; ++v) sums[r][v] = hn::Load(d, panel + v * kLanes<T>);
  }
  for (Index k = 0; k < x.cols; ++k) {
    panel += PackedLayer<T>::kPanel;
#pragma GCC unroll 8
    for (Index r = 0; r < Rows; ++r) {
      const auto input = hn::Set(d, x(r, k));
#pragma GCC unroll 8
      for (Index v = 0; v < Vectors; ++v) {
        sums[r][v] = hn::MulAdd(input, hn::Load(d, panel + v * kLanes<T>), sums[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (Index r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
    for (Index v = 0; v < Vectors; ++v) hn::Store(sums[r][v], d, out + r * kWidth + v * kLanes<T>);
  }
}

template <Index Rows, Index Vectors, class T>
HWY_NOINLINE void affine_strip(const PackedLayer<T>& layer, const Strip<T>& strip, In<T> x,
                               T* out) {
  constexpr Index kPanel = PackedLayer<T>::kPanel;
  for (Index j = 0; j < strip.count; j += Vectors * kLanes<T>) {
    affine_tile<Rows, Vectors, T>(x, layer.panel(strip.slot + j) + j % kPanel, out + j);
  }
}

// Only RBF neurons use `norm`, the row's squared length.
template <class T>
HWY_NOINLINE void activate_strip(const PackedLayer<T>& layer, const Strip<T>& strip, T norm,
                                 T* HWY_RESTRICT values) {
  const Tag<T> d;
  const Index count = strip.count;
  switch (strip.activation) {
    case Activation::tanh:
#pragma GCC unroll 2
      for (Index j = 0; j < count; j += kLanes<T>) {
        hn::Store(tanh_of(d, hn::Load(d, values + j)), d, values + j);
      }
      break;
    case Activation::sigmoid:
      for (Index j = 0; j < count; j += kLanes<T>) {
        hn::Store(sigmoid_of<T>(d, hn::Load(d, values + j)), d, values + j);
      }
      break;
    case Activation::relu:
      for (Index j = 0; j < count; j += kLanes<T>) {
        hn::Store(hn::Max(hn::Load(d, values + j), hn::Zero(d)), d, values + j);
      }
      break;
    case Activation::cos:
      for (Index j = 0; j < count; j += kLanes<T>) {
        hn::Store(cos_of<T>(d, hn::Load(d, values + j)), d, values + j);
      }
      break;
    case Activation::rbf: {
      const T* gammas = layer.gammas.data + strip.slot;
      for (Index j = 0; j < count; j += kLanes<T>) {
        const auto exponent =
            hn::NegMulAdd(hn::Load(d, gammas + j), hn::Set(d, norm), hn::Load(d, values + j));
        hn::Store(decay_of<T>(d, exponent), d, values + j);
      }
      break;
    }
    case Activation::linear:
      break;
  }
}

// Hands `sink(strip, row, values)` each strip of each row.
template <class T, class Sink>
HWY_INLINE void sweep(const PackedLayer<T>& layer, In<T> x, const Sink& sink) {
  constexpr Index kRowVectors = std::min<Index>(8, PackedLayer<T>::kPanel / kLanes<T>);
  alignas(64) T tile[kTileRows * kWidth];
  for (const Strip<T>& strip : layer.strips) {
    for (Index first = 0; first < x.rows;) {
      const Index rows = x.rows - first >= kTileRows ? kTileRows : 1;
      if (rows == kTileRows) {
        affine_strip<kTileRows, 2, T>(layer, strip, x.row_range(first, rows), tile);
      } else {
        affine_strip<1, kRowVectors, T>(layer, strip, x.row_range(first, rows), tile);
      }
      for (Index r = 0; r < rows; ++r) {
        const T* row = x.row(first + r);
        const Index length = strip.activation == Activation::rbf ? x.cols : 0;
        activate_strip<T>(layer, strip, std::inner_product(row, row + length, row, T{0}),
                          tile + r * kWidth);
      }
      for (Index r = 0; r < rows; ++r) sink(strip, first + r, tile + r * kWidth);
      first += rows;
    }
  }
}

template <class T, class Sink>
HWY_INLINE void sweep(const PackedLayer<T>& layer, const SparseInputs<T>& x, const Sink& sink) {
  constexpr Index kPanel = PackedLayer<T>::kPanel;
  const Tag<T> d;
  const SparseBlock<T>& block = x.block;
  alignas(64) T sums[kWidth];
  for (const Strip<T>& strip : layer.strips) {
    const Index width = round_up(strip.count, kPanel);
    for (Index row = 0; row < block.rows(); ++row) {
      std::copy_n(x.base_sums + strip.slot, width, sums);
      for (Index at = block.starts[row]; at < block.starts[row + 1]; ++at) {
        const auto change = hn::Set(d, block.changes[at]);
        for (Index j = 0; j < width; j += kLanes<T>) {
          const T* weights = layer.panel(strip.slot + j) + (1 + Index{block.inputs[at]}) * kPanel;
          const auto weight = hn::Load(d, weights + j % kPanel);
          hn::Store(hn::MulAdd(change, weight, hn::Load(d, sums + j)), d, sums + j);
        }
      }
      activate_strip<T>(layer, strip, block.squared_lengths[row], sums);
      sink(strip, row, sums);
    }
  }
}

template <class T, class Sink>
HWY_INLINE void sweep_either(const PackedLayer<T>& layer, const LayerInputs<T>& x,
                             const Sink& sink) {
  if (const auto* sparse = std::get_if<SparseInputs<T>>(&x)) return sweep<T>(layer, *sparse, sink);
  sweep<T>(layer, std::get<In<T>>(x), sink);
}

template <class T>
struct StoreSink {
  const T* shift;
  View<const T> scale;
  View<T> out;

  HWY_INLINE void operator()(const Strip<T>& strip, Index row, const T* values) const {
    const Tag<T> d;
    const T* less = shift + strip.first;
    const T factor = scale(row, 0);
    const Index count = strip.count;
    T* to = out.row(row) + strip.first;
    Index j = 0;
    for (; j + kLanes<T> <= count; j += kLanes<T>) {
      const auto shifted = hn::Sub(hn::Load(d, values + j), hn::LoadU(d, less + j));
      hn::StoreU(hn::Mul(shifted, hn::Set(d, factor)), d, to + j);
    }
    for (; j < count; ++j) to[j] = (values[j] - less[j]) * factor;
  }
};

template <class T>
struct ReadoutSink {
  View<const T> weights;
  View<double> out;

  HWY_INLINE void operator()(const Strip<T>& strip, Index row, const T* values) const {
    const Tag<T> d;
    const Index count = strip.count;
    for (Index output = 0; output < out.cols; ++output) {
      const T* w = weights.row(output) + strip.slot;
      auto even = hn::Zero(d);
      auto odd = hn::Zero(d);
      // Past the strip's end, the values are finite and the weights zero.
      for (Index j = 0; j < count; j += 2 * kLanes<T>) {
        even = hn::MulAdd(hn::Load(d, values + j), hn::Load(d, w + j), even);
        odd = hn::MulAdd(hn::Load(d, values + j + kLanes<T>), hn::Load(d, w + j + kLanes<T>), odd);
      }
      out(row, output) += hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
    }
  }
};

template <class T>
void store(const PackedLayer<T>& layer, const LayerInputs<T>& x, const T* shift, In<T> scale,
           View<T> out) {
  sweep_either(layer, x, StoreSink<T>{shift, scale, out});
}

template <class T>
void read_out(const PackedLayer<T>& layer, In<T> weights, const LayerInputs<T>& x,
              View<double> out) {
  sweep_either(layer, x, ReadoutSink<T>{weights, out});
}

auto store_forms() { return std::pair(&store<float>, &store<double>); }
auto read_forms() { return std::pair(&read_out<float>, &read_out<double>); }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(store_forms);
HWY_EXPORT(read_forms);
HWY_EXPORT(target_name);

template <class T>
void layer_features(const PackedLayer<T>& layer, const LayerInputs<T>& x, const T* shift,
                    In<T> scale, View<T> out) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(store_forms)())(layer, x, shift, scale, out);
}

template <class T>
void layer_predict(const PackedLayer<T>& layer, const PackedReadout<T>& readout,
                   const LayerInputs<T>& x, View<double> out) {
  for (Index i = 0; i < out.rows; ++i) std::fill_n(out.row(i), out.cols, 0.0);
  form_for<T>(HWY_DYNAMIC_DISPATCH(read_forms)())(layer, readout.weights, x, out);
  readout.restore(out);
}

std::string simd_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

template void layer_features(const PackedLayer<float>&, const LayerInputs<float>&, const float*,
                             In<float>, View<float>);
template void layer_features(const PackedLayer<double>&, const LayerInputs<double>&, const double*,
                             In<double>, View<double>);
template void layer_predict(const PackedLayer<float>&, const PackedReadout<float>&,
                            const LayerInputs<float>&, View<double>);
template void layer_predict(const PackedLayer<double>&, const PackedReadout<double>&,
                            const LayerInputs<double>&, View<double>);

}  // namespace randlearn::cpu
#endif
