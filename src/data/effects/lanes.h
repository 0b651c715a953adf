#pragma once

#include <array>
#include <functional>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn::effects {

/// Eight fits are made at once. Each of the first seven leaves a part of the rows out, and the last
/// has them all.
constexpr Index kParts = 7;
constexpr Index kFullFit = kParts;
constexpr Index kLanes = kParts + 1;

/// A number for each fit. The compiler turns its loops into vector instructions.
struct alignas(32) Lanes {
  std::array<float, kLanes> values;

  static Lanes all(float value) {
    Lanes lanes{};
    lanes.values.fill(value);
    return lanes;
  }

  float& operator[](Index lane) { return values[lane]; }
  float operator[](Index lane) const { return values[lane]; }
};

using LaneVector = std::vector<Lanes>;

template <class Operation>
Lanes each_lane(const Lanes& a, const Lanes& b, Operation operation) {
  Lanes result{};
  for (Index lane = 0; lane < kLanes; ++lane) result[lane] = operation(a[lane], b[lane]);
  return result;
}

inline Lanes operator+(const Lanes& a, const Lanes& b) { return each_lane(a, b, std::plus()); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return each_lane(a, b, std::minus()); }
inline Lanes operator*(const Lanes& a, const Lanes& b) {
  return each_lane(a, b, std::multiplies());
}
inline Lanes operator/(const Lanes& a, const Lanes& b) { return each_lane(a, b, std::divides()); }
inline Lanes operator*(float a, const Lanes& b) { return Lanes::all(a) * b; }
inline Lanes& operator+=(Lanes& a, const Lanes& b) { return a = a + b; }
inline Lanes& operator-=(Lanes& a, const Lanes& b) { return a = a - b; }

}  // namespace randlearn::effects
