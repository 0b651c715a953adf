#include "linalg/reflect_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/reflect_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::linalg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <Index Rows, class T>
HWY_INLINE void reflect_rows(View<T> a, Index top, Reflection<T> by, T* HWY_RESTRICT product) {
  const hn::CappedTag<T, 64 / sizeof(T)> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> v[Rows], w[Rows], next[Rows], sums[Rows];  // NOLINT(*-isolate-declaration)
#pragma GCC unroll 4
  for (Index r = 0; r < Rows; ++r) {
    v[r] = hn::Set(d, by.v[top + r]);
    w[r] = hn::Set(d, by.w[top + r]);
    next[r] = hn::Set(d, by.next[top + r]);
    sums[r] = hn::Zero(d);
  }
  const auto sweep = [&](Index j, bool at_diagonal) HWY_ATTR __attribute__((always_inline)) {
    auto across = hn::LoadU(d, product + j);
    const auto v_across = hn::LoadU(d, by.v + j);
    const auto w_across = hn::LoadU(d, by.w + j);
    const auto next_across = hn::LoadU(d, by.next + j);
#pragma GCC unroll 4
    for (Index r = 0; r < Rows; ++r) {
      T* cells = a.row(top + r) + j;
      auto entry =
          hn::NegMulAdd(v[r], w_across, hn::NegMulAdd(w[r], v_across, hn::LoadU(d, cells)));
      if (at_diagonal)
        entry = hn::IfThenElseZero(hn::FirstN(d, std::clamp<Index>(top + r - j, 0, kLanes)), entry);
      hn::StoreU(entry, d, cells);
      sums[r] = hn::MulAdd(entry, next_across, sums[r]);
      across = hn::MulAdd(entry, next[r], across);
    }
    hn::StoreU(across, d, product + j);
  };
  Index j = 0;
  for (; j + kLanes <= top; j += kLanes) sweep(j, false);
  for (; j < top + Rows - 1; j += kLanes) sweep(j, true);
#pragma GCC unroll 4
  for (Index r = 0; r < Rows; ++r) product[top + r] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
}

template <class T>
void reflect(View<T> a, Index first, Index step, const Reflection<T>& by, T* product) {
  const Index bands = ceil_div(ceil_div(a.rows, kReflectedRows) - first, step);
  for (Index i = 0; i < bands; ++i) {
    // To and fro, so that a sweep starts on what the cache still has.
    const Index top = (first + step * (a.rows % 2 == 0 ? i : bands - 1 - i)) * kReflectedRows;
    if (top + kReflectedRows <= a.rows) {
      reflect_rows<kReflectedRows>(a, top, by, product);
    } else {
      for (Index row = top; row < a.rows; ++row) reflect_rows<1>(a, row, by, product);
    }
  }
}

auto reflect_forms() { return std::pair(&reflect<float>, &reflect<double>); }

}  // namespace randlearn::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::linalg {

HWY_EXPORT(reflect_forms);

template <class T>
void reflect_bands(View<T> a, Index first, Index step, const Reflection<T>& by, T* product) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(reflect_forms)())(a, first, step, by, product);
}

template void reflect_bands(View<float>, Index, Index, const Reflection<float>&, float*);
template void reflect_bands(View<double>, Index, Index, const Reflection<double>&, double*);

}  // namespace randlearn::linalg
#endif
