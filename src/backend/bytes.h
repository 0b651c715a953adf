#pragma once

// How a design's rows of [features | root of the weight | targets] become bytes, whose products are
// exact. A feature is rounded to one byte. Each column of the tail is spelt in several, so that it
// loses next to nothing.

#include <cmath>
#include <cstdint>
#include <functional>

#include "core/array.h"

namespace randlearn {

/// Feature j of a row becomes the whole number nearest to feature · gainⱼ + root · offsetⱼ, which
/// must be a signed byte. The views are one row each, and are padded to a multiple of 16.
struct ByteGrid {
  View<const float> gains;
  View<const float> offsets;
  Index features;
  float tail_gain;
  double factor;  ///< On each product. With a power of two, the sums stay exact.
};

/// A row is rounded with the root of its weight in it. So that it fills the range of a byte, it is
/// first divided by the root of the power of two just above that weight. This is the exponent.
RANDLEARN_SHARED inline int octave_of(float root) {
  constexpr float kLightest = 0x1p-12F;
  int exponent = 0;
  std::frexp(std::fmax(0.999F * root * root, kLightest), &exponent);
  return exponent;
}

/// What a row is multiplied by before it is rounded, if the grid's `tail_gain` gives it the weight
/// that it had in the sums.
RANDLEARN_SHARED inline float row_factor(float root, const ByteGrid& grid) {
  return grid.tail_gain / std::sqrt(std::ldexp(1.0F, octave_of(root * grid.tail_gain)));
}

/// Gives the rows from `first` on, as many as `room` has: there, or where they already lie. Either
/// way, they start on a cache line and are padded to the next. A GPU offers only the shape.
using ComputeRows = std::function<In<float>(Index first, View<float> room)>;

inline constexpr int kDigits = 4;              ///< Of a value in the tail, in base 128.
inline constexpr float kLastDigit = 0x1p-14F;  ///< What the lowest counts.

RANDLEARN_SHARED inline bool has_digits(float value) { return std::fabs(value) < 0x1p14F; }

/// Only the highest digit has a sign.
RANDLEARN_SHARED inline int digit_of(float value, int place) {
  const auto whole = has_digits(value) ? static_cast<int>(std::rint(value / kLastDigit)) : 0;
  const int upper = whole >> (7 * place);
  return place == kDigits - 1 ? upper : upper & 127;
}

/// The product of a column of the tail with any column up to it, from those of the digits.
template <class T>
struct TailProduct {
  View<const T> products;  ///< A row for each digit. Its columns are the features, then the digits.
  Index features;
  Index first_digit;  ///< Among those columns.

  // By Horner's rule, every partial sum is a product of whole numbers, and so exact.
  RANDLEARN_SHARED double operator()(Index tail, Index col) const {
    double sum = 0;
    for (Index row = kDigits * (tail + 1) - 1; row >= kDigits * tail; --row)
      sum = 128 * sum + (col < features ? products(row, col) : with_tail(row, col - features));
    return sum * kLastDigit;
  }

  [[nodiscard]] RANDLEARN_SHARED double with_tail(Index row, Index tail) const {
    double sum = 0;
    for (Index other = kDigits * (tail + 1) - 1; other >= kDigits * tail; --other) {
      sum = 128 * sum + (other <= row ? products(row, first_digit + other)
                                      : products(other, first_digit + row));
    }
    return sum * kLastDigit;
  }
};

}  // namespace randlearn
