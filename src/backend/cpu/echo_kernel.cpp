#include "backend/cpu/echo_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/echo_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

// With the runs across the lanes, a link is one multiplication of a line, and needs no gather.
// Eight sums are in flight at a time.
template <Index Runs, class T>
HWY_NOINLINE void sum_links(const PackedStage<T>& stage, const T* HWY_RESTRICT values,
                            T* HWY_RESTRICT out) {
  const hn::CappedTag<T, Runs> d;
  constexpr Index kSlice = PackedStage<T>::kSlice;
  constexpr Index kStep = hn::MaxLanes(d);
  constexpr Index kVectors = Runs / kStep;
  constexpr Index kUnits = std::max<Index>(1, kSlice / kVectors);
  const std::uint32_t* nodes = stage.lines.data();
  const T* weights = stage.weights.data();
  const T* biases = stage.biases.data();
  for (const Index depth : stage.depths) {
    for (Index unit = 0; unit < kSlice; unit += kUnits) {
      hn::Vec<decltype(d)> sums[kUnits * kVectors];
#pragma GCC unroll 16
      for (Index i = 0; i < kUnits * kVectors; ++i) sums[i] = hn::Set(d, biases[i / kVectors]);
      for (Index at = unit; at < depth * kSlice; at += kSlice) {
#pragma GCC unroll 16
        for (Index i = 0; i < kUnits * kVectors; ++i) {
          const T* line = values + nodes[at + i / kVectors] / (kLineLanes<T> / Runs);
          sums[i] = hn::MulAdd(hn::Set(d, weights[at + i / kVectors]),
                               hn::Load(d, line + i % kVectors * kStep), sums[i]);
        }
      }
#pragma GCC unroll 16
      for (Index i = 0; i < kUnits * kVectors; ++i) hn::Store(sums[i], d, out + i * kStep);
      out += kUnits * Runs;
      biases += kUnits;
    }
    nodes += depth * kSlice;
    weights += depth * kSlice;
  }
}

template <class T>
HWY_NOINLINE void activate_units(const PackedStage<T>& stage, T* HWY_RESTRICT sums,
                                 T* HWY_RESTRICT states, Index count) {
  const Tag<T> d;
  constexpr Index kStep = hn::MaxLanes(d);
  const auto leak = hn::Set(d, stage.leak);
  const auto rest = hn::Set(d, 1 - stage.leak);
  const auto least = hn::Set(d, static_cast<T>(sizeof(T) == 4 ? 1e-15 : 1e-100));
  // A state that decays for ever would become subnormal, and slow.
  const auto mixed = [&](Index j, Vec<T> fresh) HWY_ATTR {
    const auto state = hn::MulAdd(leak, fresh, hn::Mul(rest, hn::LoadU(d, states + j)));
    return hn::IfThenZeroElse(hn::Lt(hn::Abs(state), least), state);
  };
  // Several at a time, because one tanh is a long chain of operations that wait for each other.
  constexpr Index kChains = 4;
  Index j = 0;
  for (; !stage.gate && j + kChains * kStep <= count; j += kChains * kStep) {
    Vec<T> next[kChains];
#pragma GCC unroll 4
    for (Index i = 0; i < kChains; ++i)
      next[i] = mixed(j + i * kStep, tanh_of(d, hn::Load(d, sums + j + i * kStep)));
#pragma GCC unroll 4
    for (Index i = 0; i < kChains; ++i) hn::StoreU(next[i], d, states + j + i * kStep);
  }
  for (; j < count; j += kStep) {
    const auto sum = hn::Load(d, sums + j);
    const auto sign = hn::IfThenElse(hn::Lt(sum, hn::Zero(d)), hn::Set(d, T{-1}), hn::Set(d, T{1}));
    hn::Store(mixed(j, stage.gate ? sign : tanh_of(d, sum)), d, sums + j);
    std::copy(sums + j, sums + std::min(count, j + kStep), states + j);
  }
}

template <class T>
void advance(const PackedStage<T>& stage, View<T> nodes, T* sums) {
  if (nodes.cols == 1) {
    sum_links<1>(stage, nodes.data, sums);
  } else {
    sum_links<kLineLanes<T>>(stage, nodes.data, sums);
  }
  activate_units(stage, sums, nodes.row(stage.first), stage.count * nodes.cols);
}

auto advance_forms() { return std::pair(&advance<float>, &advance<double>); }

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(advance_forms);

template <class T>
PackedStage<T>::PackedStage(const Wiring& wiring, const Wiring::Stage& stage, Index start)
    : first(start),
      count(stage.count),
      leak(static_cast<T>(stage.leak)),
      gate(stage.gate),
      biases(round_up(count, kSlice)) {
  for (Index slice = 0; slice < count; slice += kSlice) {
    const auto units =
        std::span(wiring.links).subspan(first + slice, std::min(kSlice, count - slice));
    Index depth = 0;
    for (const auto& links : units) depth = std::max(depth, std::ssize(links));
    depths.push_back(depth);
    const Index offset = std::ssize(lines);
    lines.resize(offset + depth * kSlice);
    weights.resize(lines.size());
    for (Index unit = 0; unit < std::ssize(units); ++unit) {
      biases[slice + unit] = static_cast<T>(wiring.biases[first + slice + unit]);
      for (Index k = 0; k < std::ssize(units[unit]); ++k) {
        lines[offset + k * kSlice + unit] = units[unit][k].node * kLineLanes<T>;
        weights[offset + k * kSlice + unit] = static_cast<T>(units[unit][k].weight);
      }
    }
  }
}

template <class T>
void advance_stage(const PackedStage<T>& stage, View<T> nodes, T* sums) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(advance_forms)())(stage, nodes, sums);
}

template struct PackedStage<float>;
template struct PackedStage<double>;
template void advance_stage(const PackedStage<float>&, View<float>, float*);
template void advance_stage(const PackedStage<double>&, View<double>, double*);

}  // namespace randlearn::cpu
#endif
