#include "backend/cpu/gram_kernel.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/gram_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

constexpr Index kVectors = 3;  // with 8 rows, 24 sums and their operands fill 32 registers
constexpr Index kTileRows = 8;
constexpr Index kSide = 96;    // of the part of the sum that is one task
constexpr Index kDepth = 768;  // rows at a time, so that a task's panels stay in the L2 cache

// The block's columns are packed in panels of so many, row after row.
template <class T>
constexpr Index kPanel = std::max<Index>(kVectors* kLanes<T>, 24);

template <class T>
void pack(In<T> a, Index panel, T* HWY_RESTRICT out) {
  const Index first = panel * kPanel<T>;
  const Index count = std::min(kPanel<T>, a.cols - first);
  for (Index k = 0; k < a.rows; ++k, out += kPanel<T>) {
    if (count == kPanel<T>) {
      std::memcpy(out, a.row(k) + first, kPanel<T> * sizeof(T));
    } else {
      std::fill(std::copy_n(a.row(k) + first, count, out), out + kPanel<T>, T{0});
    }
  }
}

template <Index Width, class T>
HWY_INLINE void add_values(const T* HWY_RESTRICT tile, View<double> out) {
  for (Index r = 0; r < out.rows; ++r, tile += Width) {
    double* HWY_RESTRICT to = out.row(r);
    if (out.cols == Width) {
      for (Index j = 0; j < Width; ++j) to[j] += tile[j];
    } else {
      for (Index j = 0; j < out.cols; ++j) to[j] += tile[j];
    }
  }
}

// `left` and `right` point into panels. `out` may be smaller than a tile.
template <class T>
HWY_NOINLINE void add_tile(const T* HWY_RESTRICT left, const T* HWY_RESTRICT right, Index depth,
                           View<double> out) {
  constexpr Index kWidth = kVectors * kLanes<T>;
  const Tag<T> d;
  Vec<T> sums[kTileRows][kVectors];
#pragma GCC unroll 8
  for (auto& row : sums) {
#pragma GCC unroll 3
    for (auto& sum : row) sum = hn::Zero(d);
  }
  for (Index r = 0; r < out.rows; ++r) {
    for (Index j = 0; j < out.cols; j += 8) __builtin_prefetch(out.row(r) + j, 1, 2);
  }
  for (Index k = 0; k < depth; ++k, left += kPanel<T>, right += kPanel<T>) {
    Vec<T> values[kVectors];
#pragma GCC unroll 3
    for (Index v = 0; v < kVectors; ++v) values[v] = hn::Load(d, right + v * kLanes<T>);
#pragma GCC unroll 8
    for (Index r = 0; r < kTileRows; ++r) {
      const auto factor = hn::Set(d, left[r]);
#pragma GCC unroll 3
      for (Index v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(factor, values[v], sums[r][v]);
    }
  }
  alignas(64) T tile[kTileRows * kWidth];
#pragma GCC unroll 8
  for (Index r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 3
    for (Index v = 0; v < kVectors; ++v)
      hn::Store(sums[r][v], d, tile + r * kWidth + v * kLanes<T>);
  }
  add_values<kWidth>(tile, out);
}

// A row of `packed` is a panel.
template <class T>
void add_square(In<T> packed, Index depth, Index top, Index left, View<double> sum) {
  constexpr Index kWidth = kVectors * kLanes<T>;
  const auto at = [&](Index col) { return packed.row(col / kPanel<T>) + col % kPanel<T>; };
  const Index bottom = std::min(top + kSide, sum.rows);
  for (Index i = top; i < bottom; i += kTileRows) {
    const View<double> rows = sum.row_range(i, std::min(kTileRows, bottom - i));
    for (Index j = left; j < std::min(left + kSide, i + rows.rows); j += kWidth)
      add_tile<T>(at(i), at(j), depth, rows.col_range(j, std::min(kWidth, sum.cols - j)));
  }
}

template <class T>
void gram(ThreadPool& pool, In<T> a, View<double> sum, Array<T>& scratch) {
  const Index panels = ceil_div(a.cols, kPanel<T>);
  const Index step = ceil_div(a.rows, ceil_div(a.rows, kDepth));
  const Index stride = round_up(step * kPanel<T>, 64) + 16;
  if (scratch.rows < panels || scratch.cols < stride) scratch = Array<T>(panels, stride);
  std::vector<std::pair<Index, Index>> squares;
  for (Index top = 0; top < a.cols; top += kSide) {
    for (Index left = 0; left < top; left += kSide) squares.emplace_back(top, left);
  }
  // Those on the diagonal are half the work, and so even out the end.
  for (Index top = 0; top < a.cols; top += kSide) squares.emplace_back(top, top);
  for (Index first = 0; first < a.rows; first += step) {
    const In<T> rows = a.row_range(first, std::min(step, a.rows - first));
    pool.run_ranges(rows.rows, 32, [&](Index row, Index count, int /*worker*/) {
      for (Index panel = 0; panel < panels; ++panel)
        pack<T>(rows.row_range(row, count), panel, scratch.row(panel) + row * kPanel<T>);
    });
    pool.run(std::ssize(squares), [&](Index i, int /*worker*/) {
      add_square<T>(scratch, rows.rows, squares[i].first, squares[i].second, sum);
    });
  }
}

auto gram_forms() { return std::pair(&gram<float>, &gram<double>); }

bool has_tiles_for(Index cols, int threads) {
  const Index side = cols / kSide;
  return kLanes<double> == 8 && side * (side + 1) / 2 >= Index{5} * threads;
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(gram_forms);
HWY_EXPORT(has_tiles_for);

bool suits_gram_kernel(Index cols, int threads) {
  return HWY_DYNAMIC_DISPATCH(has_tiles_for)(cols, threads);
}

template <class T>
void add_gram(ThreadPool& pool, In<T> a, View<double> sum, Array<T>& scratch) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(gram_forms)())(pool, a, sum, scratch);
}

template void add_gram(ThreadPool&, In<float>, View<double>, Array<float>&);
template void add_gram(ThreadPool&, In<double>, View<double>, Array<double>&);

}  // namespace randlearn::cpu
#endif
