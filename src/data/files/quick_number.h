#pragma once

// The common forms of a number, read with hardly a branch. On numbers of mixed signs and lengths,
// std::from_chars spends most of its time on mispredicted ones.

#include <array>
#include <bit>
#include <cstdint>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace randlearn {

/// The bytes that `quick_number` may look at, on either side of its start.
inline constexpr std::ptrdiff_t kQuickNumberReach = 40;

namespace quick {

__extension__ using Wide = unsigned __int128;

inline constexpr int kMostDecimals = 27;  // 5 to this power still fits in 64 bits

// 10⁻ᵏ is just above `mantissa` · 2^`exponent`, and the mantissa's top bit is set.
struct Reciprocal {
  std::uint64_t mantissa;
  int exponent;
};

inline constexpr auto kReciprocals = [] {
  std::array<Reciprocal, kMostDecimals + 1> table{};
  std::uint64_t fives = 1;
  for (int k = 0; k <= kMostDecimals; ++k, fives *= 5) {
    const int shift = 63 + static_cast<int>(std::bit_width(fives - 1));
    table[k] = {static_cast<std::uint64_t>((Wide{1} << shift) / fives), -shift - k};
  }
  return table;
}();

inline constexpr auto kTens = [] {  // the powers of ten, and their negatives
  std::array<std::array<double, 23>, 2> table{{{1}, {-1}}};
  for (auto& powers : table) {
    for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  }
  return table;
}();

// Digits with perhaps a mark among them, as a whole number.
struct Digits {
  std::uint64_t number = 0;
  int decimals = 0;
  const char* end = nullptr;  // null if there are none, or too many
};

inline bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)

inline constexpr auto kLastBytes = [] {  // from position n, a mask of the last n bytes of 32
  std::array<char, 64> bytes{};
  for (int i = 32; i < 64; ++i) bytes[i] = -1;
  return bytes;
}();

[[gnu::always_inline]] inline Digits read_digits(const char* at, char mark) {
  const auto load = [](const char* bytes) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  };
  const auto others_in = [&](const char* part) -> unsigned {
    const __m128i excess = _mm_sub_epi8(load(part), _mm_set1_epi8('0'));
    return _mm_movemask_epi8(_mm_adds_epu8(excess, _mm_set1_epi8(0x76)));
  };
  const unsigned others = others_in(at) | others_in(at + 16) << 16 | 3U << 30;
  const int whole = std::countr_zero(others);
  const int marked = at[whole] == mark ? 1 : 0;
  const int length = std::countr_zero(others & (others - marked));
  const int count = length - marked;
  const int decimals = count - whole;

  // The 32 bytes that end with the number, with its whole part moved up over the mark.
  const auto fours = [&](int part) {
    const char* last = at + length - 32 + part;
    const __m128i after = load(&kLastBytes[decimals + part]);
    const __m128i joined = _mm_or_si128(_mm_and_si128(after, load(last)),
                                        _mm_andnot_si128(after, load(last - marked)));
    const __m128i ones =
        _mm_and_si128(joined, _mm_and_si128(load(&kLastBytes[count + part]), _mm_set1_epi8(15)));
    const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)), 8);
    return _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
  };
  const auto sixteen = [&](int part) {
    const __m128i packed = _mm_packs_epi32(fours(part), _mm_setzero_si128());
    const std::uint64_t eights =
        _mm_cvtsi128_si64(_mm_madd_epi16(packed, _mm_set1_epi32(1 << 16 | 10000)));
    return (eights & 0xFFFFFFFF) * 100'000'000 + (eights >> 32);
  };
  const std::uint64_t low = sixteen(16);
  if (count > 0 && count <= 14) return {low, decimals, at + length};
  const std::uint64_t high = sixteen(0);
  if (count == 0 || length >= 30 || high >= 1000) return {};
  return {high * 10'000'000'000'000'000 + low, decimals, at + length};
}

// NOLINTEND(portability-simd-intrinsics)
#else

inline Digits read_digits(const char* at, char mark) {
  Digits digits;
  const char* const start = at;
  const char* point = nullptr;
  for (; is_digit(*at) || (*at == mark && point == nullptr); ++at) {
    if (at - start == 29 || digits.number >= 1'000'000'000'000'000'000ULL) return {};
    if (*at == mark) point = at;
    if (*at != mark) digits.number = 10 * digits.number + (*at - '0');
  }
  if (at - start == (point != nullptr ? 1 : 0)) return {};
  return {digits.number, point != nullptr ? static_cast<int>(at - point - 1) : 0, at};
}

#endif

}  // namespace quick

/// Reads the number at `at`, correctly rounded, and returns its end. Returns null for anything but
/// the common forms, and for the few numbers that lie too near a tie in rounding.
[[gnu::always_inline]] inline const char* quick_number(const char* at, char decimal,
                                                       double& value) {
  const std::uint64_t negative = *at == '-' ? 1 : 0;
  auto [number, decimals, end] = quick::read_digits(at + negative, decimal);
  if (end == nullptr) return nullptr;
  if ((*end | 0x20) == 'e') {
    const bool is_signed = end[1] == '-' || end[1] == '+';
    if (!is_signed || !quick::is_digit(end[2]) || !quick::is_digit(end[3]) ||
        quick::is_digit(end[4]))
      return nullptr;
    decimals += (end[1] == '-' ? 1 : -1) * (10 * (end[2] - '0') + end[3] - '0');
    end += 4;
  }
  if (decimals < 0 || decimals > quick::kMostDecimals) return nullptr;

  // Both are then exact as doubles, so one division rounds correctly.
  if (number < 100'000'000'000'000 && decimals < std::ssize(quick::kTens[0])) {
    value =
        static_cast<double>(static_cast<std::int64_t>(number)) / quick::kTens[negative][decimals];
    return end;
  }

  // The exact product lies within 2 above `low`, so if both ends round alike, so does it.
  const int spare = std::countl_zero(number | 1);
  const quick::Reciprocal& factor = quick::kReciprocals[decimals];
  const auto low = static_cast<std::int64_t>(quick::Wide{number << spare} * factor.mantissa >> 65);
  const auto rounded = static_cast<double>(low);
  const std::uint64_t scale = static_cast<std::uint64_t>(1023 + 65 + factor.exponent - spare) << 52;
  value = rounded * std::bit_cast<double>(scale | negative << 63);
  return rounded >= static_cast<double>(low + 2) ? end : nullptr;
}

}  // namespace randlearn
