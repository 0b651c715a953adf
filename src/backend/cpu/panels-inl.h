// The product of packed rows with themselves, in any arithmetic. It is compiled once for each SIMD
// target; hence Highway's toggling guard.
//
// An arithmetic has a `Word`, which holds a column's values for one row or a few, and a `step` that
// adds the products of two vectors of words to a third. With `kStarts`, the word after a left
// panel's last is what its sums start from.
#if defined(RANDLEARN_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RANDLEARN_PANELS_INL_H
#undef RANDLEARN_PANELS_INL_H
#else
#define RANDLEARN_PANELS_INL_H
#endif

#include "backend/cpu/activation-inl.h"
#include "core/thread_pool.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

constexpr Index kVectors = 3;  // across a tile
constexpr Index kSide = 96;    // of the part of the sum that is one task
constexpr bool kManyRegisters = HWY_ARCH_ARM_A64 || kLanes<float> == 16;

/// Columns are packed in panels of so many, word after word.
template <class Word>
constexpr Index kPanel = std::max<Index>(kVectors* kLanes<Word>, 24);

template <class T>
struct Floats {
  using Word = T;
  static constexpr Index kTileRows = kManyRegisters ? 8 : 4;  // the sums and operands fill them
  static constexpr bool kStarts = false;
  static HWY_INLINE Vec<T> step(Vec<T> left, Vec<T> right, Vec<T> sum) {
    return hn::MulAdd(left, right, sum);
  }
};

/// A row of `left` and of `right` is a panel. They hold the same values, perhaps in two codes.
template <class Word>
struct Panels {
  View<Word> left;
  View<Word> right;
  Index depth;  ///< In words.

  static Word* at(View<Word> side, Index col) {
    return side.row(col / kPanel<Word>) + col % kPanel<Word>;
  }

  /// Room for so many columns and words, in a stride that spreads the panels over the cache.
  static Array<Word> allocate(Index cols, Index depth) {
    return Array<Word>(ceil_div(cols, kPanel<Word>), round_up(depth * kPanel<Word>, 64) + 16);
  }
};

template <Index Width, class Word>
HWY_INLINE void add_values(const Word* HWY_RESTRICT tile, double factor, View<double> out) {
  for (Index r = 0; r < out.rows; ++r, tile += Width) {
    double* HWY_RESTRICT to = out.row(r);
    if (out.cols == Width) {
      for (Index j = 0; j < Width; ++j) to[j] += factor * tile[j];
    } else {
      for (Index j = 0; j < out.cols; ++j) to[j] += factor * tile[j];
    }
  }
}

// `left` and `right` point into panels. `out` may be smaller than a tile.
template <class Arithmetic, class Word>
HWY_NOINLINE void add_tile(const Word* HWY_RESTRICT left, const Word* HWY_RESTRICT right,
                           Index depth, double factor, View<double> out) {
  constexpr Index kRows = Arithmetic::kTileRows;
  constexpr Index kWidth = kVectors * kLanes<Word>;
  const Tag<Word> d;
  Vec<Word> sums[kRows][kVectors];
#pragma GCC unroll 8
  for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 3
    for (auto& sum : sums[r])
      sum = Arithmetic::kStarts ? hn::Set(d, left[depth * kPanel<Word> + r]) : hn::Zero(d);
  }
  for (Index r = 0; r < out.rows; ++r) {
    for (Index j = 0; j < out.cols; j += 8) __builtin_prefetch(out.row(r) + j, 1, 2);
  }
  for (Index k = 0; k < depth; ++k, left += kPanel<Word>, right += kPanel<Word>) {
    Vec<Word> values[kVectors];
#pragma GCC unroll 3
    for (Index v = 0; v < kVectors; ++v) values[v] = hn::Load(d, right + v * kLanes<Word>);
#pragma GCC unroll 8
    for (Index r = 0; r < kRows; ++r) {
      const auto word = hn::Set(d, left[r]);
#pragma GCC unroll 3
      for (Index v = 0; v < kVectors; ++v)
        sums[r][v] = Arithmetic::step(word, values[v], sums[r][v]);
    }
  }
  alignas(64) Word tile[kRows * kWidth];
#pragma GCC unroll 8
  for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 3
    for (Index v = 0; v < kVectors; ++v)
      hn::Store(sums[r][v], d, tile + r * kWidth + v * kLanes<Word>);
  }
  add_values<kWidth>(tile, factor, out);
}

/// Adds `factor` times the lower triangle of the product to `sum`, and spoils the upper one. Its
/// first row is the product's row `first`, a multiple of `kSide`.
template <class Arithmetic, class Word>
void add_product(ThreadPool& pool, const Panels<Word>& panels, double factor, Index first,
                 View<double> sum) {
  constexpr Index kRows = Arithmetic::kTileRows;
  constexpr Index kWidth = kVectors * kLanes<Word>;
  const Index end = first + sum.rows;
  std::vector<std::pair<Index, Index>> squares;
  for (Index top = first; top < end; top += kSide) {
    for (Index left = 0; left < top; left += kSide) squares.emplace_back(top, left);
  }
  // Those on the diagonal are half the work, and so even out the end.
  for (Index top = first; top < end; top += kSide) squares.emplace_back(top, top);
  pool.run(std::ssize(squares), [&](Index square, int /*worker*/) {
    const auto [top, left] = squares[square];
    const Index bottom = std::min(top + kSide, end);
    for (Index j = left; j < std::min(left + kSide, bottom); j += kWidth) {
      for (Index i = std::max(top, j / kRows * kRows); i < bottom; i += kRows) {
        add_tile<Arithmetic>(panels.at(panels.left, i), panels.at(panels.right, j), panels.depth,
                             factor,
                             sum.row_range(i - first, std::min(kRows, bottom - i))
                                 .col_range(j, std::min(kWidth, sum.cols - j)));
      }
    }
  });
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
