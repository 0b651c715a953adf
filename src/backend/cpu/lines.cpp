#include "backend/cpu/lines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/lines.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Taking the even and the odd lanes apart, once for each bit of an index, transposes a square.
template <class D, class T, class Row>
HWY_INLINE void transpose_square(D d, const T* from, Index from_stride, const Row& to) {
  constexpr Index kSide = hn::MaxLanes(D());
  hn::Vec<D> rows[kSide];
#pragma GCC unroll 16
  for (Index i = 0; i < kSide; ++i) rows[i] = hn::LoadU(d, from + i * from_stride);
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (Index bit = 1; bit < kSide; bit *= 2) {
    hn::Vec<D> parted[kSide];
#pragma GCC unroll 8
    for (Index i = 0; i < kSide / 2; ++i) {
      parted[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
      parted[i + kSide / 2] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (Index i = 0; i < kSide; ++i) rows[i] = parted[i];
  }
#endif
#pragma GCC unroll 16
  for (Index i = 0; i < kSide; ++i) hn::StoreU(rows[i], d, to(i));
}

template <class T>
void transpose_squares(In<T> from, View<T> to) {
  const hn::CappedTag<T, 8> d;
  constexpr Index kSide = hn::MaxLanes(d);
  const Index rows = from.rows / kSide * kSide;
  const Index cols = from.cols / kSide * kSide;
  for (Index i = 0; i < rows; i += kSide) {
    for (Index j = 0; j < cols; j += kSide) {
      transpose_square(d, from.row(i) + j, from.stride, [&](Index k) { return to.row(j + k) + i; });
    }
  }
  transpose(from.row_range(rows, from.rows - rows), to.col_range(rows, from.rows - rows));
  if (cols == from.cols) return;
  transpose(from.row_range(0, rows).col_range(cols, from.cols - cols),
            to.row_range(cols, from.cols - cols));
}

template <class T>
void scatter(In<T> lines, T* const* rows) {
  const hn::CappedTag<T, 8> d;
  constexpr Index kSide = hn::MaxLanes(d);
  Index i = 0;
  for (; i + kSide <= lines.rows; i += kSide) {
    for (Index j = 0; j < kLineLanes<T>; j += kSide) {
      transpose_square(d, lines.row(i) + j, kLineLanes<T>,
                       [&](Index k) { return rows[j + k] + i; });
    }
  }
  for (; i < lines.rows; ++i) {
    for (Index k = 0; k < kLineLanes<T>; ++k) rows[k][i] = lines(i, k);
  }
}

auto scatter_forms() { return std::pair(&scatter<float>, &scatter<double>); }
auto transpose_forms() { return std::pair(&transpose_squares<float>, &transpose_squares<double>); }

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(scatter_forms);
HWY_EXPORT(transpose_forms);

template <class T>
void scatter_lines(In<T> lines, T* const* rows) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(scatter_forms)())(lines, rows);
}

template <class T>
void transpose_fast(In<T> from, View<T> to) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(transpose_forms)())(from, to);
}

template void scatter_lines<float>(In<float>, float* const*);
template void scatter_lines<double>(In<double>, double* const*);
template void transpose_fast(In<float>, View<float>);
template void transpose_fast(In<double>, View<double>);

}  // namespace randlearn::cpu
#endif
