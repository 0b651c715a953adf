#include "backend/cpu/byte_kernel.h"

#include <atomic>
#include <cstring>
#include <limits>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/byte_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

using Words = Vec<std::int32_t>;

// So many words at a time keep a task's panels in the L2 cache. Their sums cannot overflow 32 bits,
// and with one row to a word they are even exact in float32.
constexpr Index kMostWords = 512;
constexpr Index kPiece = 48;  // rows that are computed together

// An arithmetic for bytes also says which `Value`s fill its words.

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
// The byte products of x86 before VNNI saturate, so this takes two rows of 16 bits.
struct Plain {
  using Word = std::int32_t;
  using Value = std::int16_t;
  static constexpr std::string_view kName = "16-bit pairs";
  static constexpr Index kTileRows = kManyRegisters ? 8 : 3;
  static constexpr bool kStarts = false;

  static HWY_INLINE Words step(Words left, Words right, Words sum) {
    const Tag<Value> halves;
    Words unused = sum;
    return hn::ReorderWidenMulAccumulate(Tag<Word>(), hn::BitCast(halves, left),
                                         hn::BitCast(halves, right), sum, unused);
  }
};
#else
struct Plain : Floats<float> {
  using Value = float;
  static constexpr std::string_view kName = "float32";
};
#endif

// Highway 1.0 has no targets for these instructions, so each joins the target that it extends.
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
// One operand has no sign. So the right panels hold 128 more, and the sums start that much lower.
struct Dots {
  using Word = std::int32_t;
  using Value = std::int8_t;
  static constexpr std::string_view kName = "VNNI";
  static constexpr Index kTileRows = kManyRegisters ? 8 : 4;
  static constexpr bool kStarts = true;

  static bool available() {
    unsigned a = 0, b = 0, c = 0, d = 0;  // NOLINT(readability-isolate-declaration)
    __get_cpuid_count(7, kManyRegisters ? 0 : 1, &a, &b, &c, &d);
    return (kManyRegisters ? c & bit_AVX512VNNI : a & bit_AVXVNNI) != 0;
  }

  static HWY_INLINE Words step(Words left, Words right, Words sum) {
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %1, %2, %0" : "+x"(sum.raw) : "x"(left.raw), "x"(right.raw));
#else
    asm("vpdpbusd %1, %2, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
#endif
    return sum;
  }
};
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
struct Dots {
  using Word = std::int32_t;
  using Value = std::int8_t;
  static constexpr std::string_view kName = "dot products";
  static constexpr Index kTileRows = 8;
  static constexpr bool kStarts = false;

  static bool available() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }

  // `sdot`, spelt as a number, which an assembler takes whichever processor it was told of.
  static HWY_INLINE Words step(Words left, Words right, Words sum) {
    asm(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,"
        "31\n.set .Lv\\n, \\n\n.endr\n.inst 0x4e809400 | .L%0 | (.L%1 << 5) | (.L%2 << 16)"
        : "+w"(sum.raw)
        : "w"(left.raw), "w"(right.raw));
    return sum;
  }
};
#else
struct Dots : Plain {
  static bool available() { return false; }
};
#endif

template <class Arithmetic>
class ByteGram {
 public:
  ByteGram(ThreadPool& pool, const ByteGrid& grid, Index cols, Index rows)
      : pool_(pool),
        grid_(grid),
        cols_(cols),
        first_digit_(round_up(grid.features, kSide)),
        step_(round_up(ceil_div(rows, ceil_div(rows, kMostWords * kRows)), kRows)),
        tail_(Array<double>::zeros(kDigits * (cols - grid.features),
                                   first_digit_ + kDigits * (cols - grid.features))),
        left_(Panels<Word>::allocate(tail_.cols, step_ / kRows + 1)),
        right_(Arithmetic::kStarts ? Array<Word>(left_.rows, left_.cols) : Array<Word>()),
        rooms_(pool.threads()) {
    for (Index panel = grid.features / kPanel<Word>; panel < left_.rows; ++panel)
      std::fill_n(left_.row(panel), left_.cols, Word{0});
  }

  void add(Index rows, const ComputeRows& compute, View<double> sum) {
    const Index features = grid_.features;
    for (Index first = 0; first < rows; first += step_) {
      const Panels<Word> panels = pack(first, std::min(step_, rows - first), compute);
      add_product<Arithmetic>(pool_, panels, grid_.factor, 0, sum.corner(features, features));
      add_product<Arithmetic>(pool_, panels, grid_.factor, first_digit_, tail_);
    }
    const TailProduct<double> product{tail_, features, first_digit_};
    for (Index i = features; i < cols_; ++i) {
      for (Index j = 0; j <= i; ++j) sum(i, j) += product(i - features, j);
    }
    if (spoilt_) sum(0, 0) = std::numeric_limits<double>::quiet_NaN();
  }

 private:
  using Word = typename Arithmetic::Word;    // NOLINT(readability-redundant-typename)
  using Value = typename Arithmetic::Value;  // NOLINT(readability-redundant-typename)
  static constexpr Index kRows = Index{sizeof(Word)} / Index{sizeof(Value)};  // in a word

  Panels<Word> pack(Index first, Index count, const ComputeRows& compute) {
    pool_.run_ranges(count, kPiece, [&](Index row, Index length, int worker) {
      Array<float>& room = rooms_[worker];
      if (room.empty()) room = Array<float>(kPiece, round_up(cols_, 32) + 16);
      const In<float> rows = compute(first + row, room.corner(length, cols_));
      const View<Word> out = left_.col_range(row / kRows * kPanel<Word>, 0);
      if (!pack_features(rows, out) || !pack_tail(rows, out)) spoilt_ = true;
    });
    const Panels<Word> panels{left_, Arithmetic::kStarts ? right_ : left_, ceil_div(count, kRows)};
    if constexpr (Arithmetic::kStarts)
      pool_.run(left_.rows, [&](Index panel, int /*worker*/) { remove_signs(panels, panel); });
    return panels;
  }

  // Both return whether the values were in range. Rows past the end count as zeros.
  [[nodiscard]] HWY_NOINLINE bool pack_features(In<float> rows, View<Word> out) const {
    const Tag<float> d;
    const Tag<std::int32_t> bits;
    // Adding this rounds to a whole number, and leaves 128 more than that in the lowest bits.
    const auto rounder = hn::Set(d, 0x1.8p23F + 128);
    const auto upper = hn::BitCast(bits, hn::Set(d, 0x1.8p23F));
    auto seen = hn::Zero(bits);
    for (Index j = 0; j < grid_.features; j += kLanes<float>) {
      const auto inside = hn::FirstN(d, std::min(kLanes<float>, grid_.features - j));
      const auto gains = hn::LoadU(d, grid_.gains.data + j);
      const auto offsets = hn::LoadU(d, grid_.offsets.data + j);
      Word* to = Panels<Word>::at(out, j);
      for (Index i = 0; i < rows.rows; i += kRows, to += kPanel<Word>) {
        auto word = hn::Zero(bits);
#pragma GCC unroll 4
        for (Index r = kRows - 1; r >= 0; --r) {
          auto rounded = rounder;
          if (HWY_LIKELY(i + r < rows.rows)) {
            const auto value = hn::IfThenElseZero(inside, hn::Load(d, rows.row(i + r) + j));
            const auto offset = hn::Mul(hn::Set(d, rows(i + r, grid_.features)), offsets);
            rounded = hn::Add(hn::MulAdd(value, gains, offset), rounder);
          }
          const auto byte = hn::Xor(hn::BitCast(bits, rounded), upper);
          seen = hn::Or(seen, byte);
          word = hn::Or(hn::ShiftLeft<32 / kRows % 32>(word), byte);
        }
        store(word, to);
      }
    }
    return hn::AllTrue(bits, hn::Eq(hn::ShiftRight<8>(seen), hn::Zero(bits)));
  }

  // `word` holds 128 more than each value.
  static HWY_INLINE void store(Words word, Word* to) {
    const Tag<Word> d;
    if constexpr (kRows == 1) {
      hn::Store(hn::Sub(hn::ConvertTo(d, word), hn::Set(d, 128)), d, to);
    } else {
      const Tag<std::make_unsigned_t<Value>> parts;
      hn::Store(hn::BitCast(d, hn::Sub(hn::BitCast(parts, word), hn::Set(parts, 128))), d, to);
    }
  }

  [[nodiscard]] bool pack_tail(In<float> rows, View<Word> out) const {
    bool fits = true;
    for (Index digit = 0; digit < tail_.rows; ++digit) {
      Word* to = Panels<Word>::at(out, first_digit_ + digit);
      for (Index i = 0; i < rows.rows; i += kRows, to += kPanel<Word>) {
        std::array<Value, kRows> word{};
        for (Index r = 0; r < std::min(kRows, rows.rows - i); ++r) {
          const float value = rows(i + r, grid_.features + digit / kDigits) * grid_.tail_gain;
          fits = fits && has_digits(value);
          word[r] = static_cast<Value>(digit_of(value, static_cast<int>(digit % kDigits)));
        }
        std::memcpy(to, word.data(), sizeof(Word));
      }
    }
    return fits;
  }

  static HWY_NOINLINE void remove_signs(const Panels<Word>& panels, Index panel) {
    const Tag<Word> d;
    const auto more = hn::Set(d, static_cast<Word>(0x80808080));
    Word* left = panels.left.row(panel);
    Word* right = panels.right.row(panel);
    Words added[kVectors] = {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (Index k = 0; k < panels.depth; ++k, left += kPanel<Word>, right += kPanel<Word>) {
#pragma GCC unroll 3
      for (Index v = 0; v < kVectors; ++v) {
        const auto word = hn::Load(d, left + v * kLanes<Word>);
        hn::Store(hn::Xor(word, more), d, right + v * kLanes<Word>);
        added[v] = Arithmetic::step(word, more, added[v]);
      }
    }
    for (Index v = 0; v < kVectors; ++v) hn::Store(hn::Neg(added[v]), d, left + v * kLanes<Word>);
  }

  ThreadPool& pool_;
  const ByteGrid& grid_;
  Index cols_;
  Index first_digit_;
  Index step_;          // rows
  Array<double> tail_;  // the digits' products
  Array<Word> left_;
  Array<Word> right_;
  std::vector<Array<float>> rooms_;  // one for each worker
  std::atomic<bool> spoilt_ = false;
};

bool has_dots() {
  static const bool found = Dots::available();
  return found;
}

void byte_gram(ThreadPool& pool, Index rows, const ComputeRows& compute, const ByteGrid& grid,
               View<double> sum, DotProducts dots) {
  if (dots == DotProducts::if_any && has_dots())
    return ByteGram<Dots>(pool, grid, sum.cols, rows).add(rows, compute, sum);
  ByteGram<Plain>(pool, grid, sum.cols, rows).add(rows, compute, sum);
}

void round_rows(View<float> rows, const ByteGrid& grid) {
  const Tag<float> d;
  const auto rounder = hn::Set(d, 0x1.8p23F);
  constexpr Index kBand = 16;  // rows that share the loads of a vector's grid
  for (Index top = 0; top < rows.rows; top += kBand) {
    const View<float> band = rows.row_range(top, std::min(kBand, rows.rows - top));
    std::array<float, kBand> roots;
    std::array<float, kBand> factors;
    std::array<float, kBand> inverses;
    for (Index i = 0; i < band.rows; ++i) {
      roots[i] = band(i, grid.features);
      factors[i] = row_factor(roots[i], grid);
      inverses[i] = 1 / factors[i];
    }
    for (Index j = 0; j < grid.features; j += kLanes<float>) {
      const auto inside = hn::FirstN(d, std::min(kLanes<float>, grid.features - j));
      const auto gains = hn::LoadU(d, grid.gains.data + j);
      const auto offsets = hn::LoadU(d, grid.offsets.data + j);
      const auto steps = hn::Div(hn::Set(d, 1), hn::IfThenElse(inside, gains, rounder));
      for (Index i = 0; i < band.rows; ++i) {
        const auto value = hn::Load(d, band.row(i) + j);
        const auto exact = hn::MulAdd(value, gains, hn::Mul(hn::Set(d, roots[i]), offsets));
        const auto whole = hn::Sub(hn::MulAdd(exact, hn::Set(d, factors[i]), rounder), rounder);
        const auto change = hn::MulSub(whole, hn::Set(d, inverses[i]), exact);
        hn::Store(hn::IfThenElse(inside, hn::MulAdd(change, steps, value), value), d,
                  band.row(i) + j);
      }
    }
  }
}

std::string_view arithmetic_name() { return has_dots() ? Dots::kName : Plain::kName; }

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(byte_gram);
HWY_EXPORT(round_rows);
HWY_EXPORT(arithmetic_name);

void add_byte_gram(ThreadPool& pool, Index rows, const ComputeRows& compute, const ByteGrid& grid,
                   View<double> sum, DotProducts dots) {
  HWY_DYNAMIC_DISPATCH(byte_gram)(pool, rows, compute, grid, sum, dots);
}

void round_to_bytes(View<float> rows, const ByteGrid& grid) {
  HWY_DYNAMIC_DISPATCH(round_rows)(rows, grid);
}

std::string_view byte_arithmetic() { return HWY_DYNAMIC_DISPATCH(arithmetic_name)(); }

}  // namespace randlearn::cpu
#endif
