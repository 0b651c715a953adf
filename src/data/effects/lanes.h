#pragma once

#include <array>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn::effects {

/// Eight fits are made at once. Each of the first seven leaves a part of the rows out, and the last
/// has them all.
constexpr Index kParts = 7;
inline constexpr Index kFullFit = kParts;
constexpr Index kLanes = kParts + 1;

/// A number for each fit, in two of the vectors that every processor has. The work is bound by
/// memory, so wider ones would gain little, while plain loops take four times as long.
struct alignas(32) Lanes {
  using Half = float __attribute__((vector_size(16)));

  static Lanes all(float value) { return {Half{} + value, Half{} + value}; }

  /// `make(lane)` in each.
  template <class Make>
  static Lanes of(const Make& make) {
    return {Half{make(0), make(1), make(2), make(3)}, Half{make(4), make(5), make(6), make(7)}};
  }

  float operator[](Index lane) const { return lane < 4 ? low[lane] : high[lane - 4]; }

  [[nodiscard]] double sum() const {
    const Half both = low + high;
    return double{both[0]} + both[1] + both[2] + both[3];
  }

  Half low = {};
  Half high = {};
};

using LaneVector = std::vector<Lanes>;

inline Lanes operator+(const Lanes& a, const Lanes& b) { return {a.low + b.low, a.high + b.high}; }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return {a.low - b.low, a.high - b.high}; }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return {a.low * b.low, a.high * b.high}; }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return {a.low / b.low, a.high / b.high}; }
inline Lanes operator*(float a, const Lanes& b) { return {a * b.low, a * b.high}; }
inline Lanes& operator+=(Lanes& a, const Lanes& b) { return a = a + b; }
inline Lanes& operator-=(Lanes& a, const Lanes& b) { return a = a - b; }

}  // namespace randlearn::effects
