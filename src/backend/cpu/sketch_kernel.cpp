#include "backend/cpu/sketch_kernel.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/sketch_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

// Rows are transposed into the lanes, so that a coordinate is a cache line. The Hadamard
// butterflies and the sparse product then work on whole lines, with no shuffles or gathers. The
// SRHT needs so few coordinates of the transform that it can do without the transposition.

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Depth first, so that all but the last stages run in the L1 cache, and two stages at a time.
template <class T>
void hadamard(T* HWY_RESTRICT lines, Index count) {
  const hn::CappedTag<T, kLineLanes<T>> d;
  const Index step = hn::MaxLanes(d);
  if (count == 2) {
    for (T* p = lines; p < lines + kLineLanes<T>; p += step) {
      const auto a = hn::Load(d, p);
      const auto b = hn::Load(d, p + kLineLanes<T>);
      hn::Store(hn::Add(a, b), d, p);
      hn::Store(hn::Sub(a, b), d, p + kLineLanes<T>);
    }
  }
  if (count < 4) return;
  const Index quarter = count / 4 * kLineLanes<T>;
  for (Index part = 0; part < 4 && count > 4; ++part) hadamard(lines + part * quarter, count / 4);
  for (T* p = lines; p < lines + quarter; p += step) {
    const auto a = hn::Load(d, p);
    const auto b = hn::Load(d, p + quarter);
    const auto c = hn::Load(d, p + 2 * quarter);
    const auto e = hn::Load(d, p + 3 * quarter);
    hn::Store(hn::Add(hn::Add(a, b), hn::Add(c, e)), d, p);
    hn::Store(hn::Add(hn::Sub(a, b), hn::Sub(c, e)), d, p + quarter);
    hn::Store(hn::Sub(hn::Add(a, b), hn::Add(c, e)), d, p + 2 * quarter);
    hn::Store(hn::Sub(hn::Sub(a, b), hn::Sub(c, e)), d, p + 3 * quarter);
  }
}

template <class T>
void apply_signs(const std::vector<double>& signs, T* HWY_RESTRICT lines) {
  const hn::CappedTag<T, kLineLanes<T>> d;
  for (const double sign : signs) {
    for (Index lane = 0; lane < kLineLanes<T>; lane += hn::MaxLanes(d)) {
      hn::Store(hn::Mul(hn::Load(d, lines + lane), hn::Set(d, static_cast<T>(sign))), d,
                lines + lane);
    }
    lines += kLineLanes<T>;
  }
}

template <class T>
void sparse_product(const Sketch& sketch, const T* HWY_RESTRICT lines, T* HWY_RESTRICT result) {
  const hn::CappedTag<T, kLineLanes<T>> d;
  constexpr Index kStep = hn::MaxLanes(d);
  constexpr Index kVectors = kLineLanes<T> / kStep;
  for (const auto& row : sketch.sparse) {
    hn::Vec<decltype(d)> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (const Sketch::Entry& entry : row) {
      const auto value = hn::Set(d, static_cast<T>(entry.value));
      const T* line = lines + entry.input * kLineLanes<T>;
      for (Index v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(value, hn::Load(d, line + v * kStep), sums[v]);
      }
    }
    for (Index v = 0; v < kVectors; ++v) hn::Store(sums[v], d, result + v * kStep);
    result += kLineLanes<T>;
  }
}

// The Hadamard matrix of a row is that between its lines times that within a line. Only the first
// is applied to all of it; the second is one short product for each output.
template <class T>
void subsample_rows(const Sketch& sketch, In<T> in, View<T> out, T* HWY_RESTRICT lines) {
  constexpr Index kLanes = kLineLanes<T>;
  const hn::CappedTag<T, kLanes> d;
  constexpr Index kStep = hn::MaxLanes(d);
  alignas(64) T within[kLanes * kLanes];
  for (Index i = 0; i < kLanes * kLanes; ++i) {
    within[i] = std::popcount(static_cast<unsigned>(i / kLanes & i % kLanes)) % 2 == 0 ? 1 : -1;
  }
  T* signs = lines + sketch.padded;
  std::copy(sketch.signs.begin(), sketch.signs.end(), signs);
  for (Index i = 0; i < in.rows; ++i) {
    const T* row = in.row(i);
    Index j = 0;
    for (; j + kStep <= in.cols; j += kStep) {
      hn::Store(hn::Mul(hn::LoadU(d, row + j), hn::Load(d, signs + j)), d, lines + j);
    }
    for (; j < in.cols; ++j) lines[j] = row[j] * signs[j];
    std::fill(lines + j, signs, T{0});
    hadamard(lines, sketch.padded / kLanes);
    for (Index k = 0; k < out.cols; ++k) {
      const auto [input, value] = sketch.sparse[k].front();
      const T* line = lines + input / kLanes * kLanes;
      const T* pattern = within + input % kLanes * kLanes;
      auto sum = hn::Zero(d);
      for (Index lane = 0; lane < kLanes; lane += kStep) {
        sum = hn::MulAdd(hn::Load(d, line + lane), hn::Load(d, pattern + lane), sum);
      }
      out(i, k) = static_cast<T>(value) * hn::GetLane(hn::SumOfLanes(d, sum));
    }
  }
}

template <class T>
void sketch_rows(const Sketch& sketch, In<T> in, View<T> out, T* lines) {
  constexpr Index kLanes = kLineLanes<T>;
  const auto is_single = [](const auto& row) { return row.size() == 1; };
  if (!sketch.signs.empty() && sketch.padded >= kLanes &&
      std::all_of(sketch.sparse.begin(), sketch.sparse.end(), is_single)) {
    return subsample_rows(sketch, in, out, lines);
  }
  T* result = lines + sketch.padded * kLanes;
  for (Index first = 0; first < in.rows; first += kLanes) {
    const Index rows = std::min(kLanes, in.rows - first);
    std::fill(rows < kLanes ? lines : lines + sketch.inputs * kLanes, result, T{0});
    transpose_fast<T>(in.row_range(first, rows), View<T>{lines, sketch.inputs, rows, kLanes});
    if (!sketch.signs.empty()) {
      apply_signs(sketch.signs, lines);
      hadamard(lines, sketch.padded);
    }
    sparse_product(sketch, lines, result);
    transpose_fast<T>(View<T>{result, sketch.outputs, rows, kLanes}, out.row_range(first, rows));
  }
}

auto sketch_forms() { return std::pair(&sketch_rows<float>, &sketch_rows<double>); }

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(sketch_forms);

template <class T>
void structured_sketch(const Sketch& sketch, In<T> in, View<T> out, T* scratch) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(sketch_forms)())(sketch, in, out, scratch);
}

template void structured_sketch(const Sketch&, In<float>, View<float>, float*);
template void structured_sketch(const Sketch&, In<double>, View<double>, double*);

}  // namespace randlearn::cpu
#endif
