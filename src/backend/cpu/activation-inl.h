// Vector activations, compiled once for each SIMD target; hence Highway's toggling guard.
#if defined(RANDLEARN_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RANDLEARN_ACTIVATION_INL_H
#undef RANDLEARN_ACTIVATION_INL_H
#else
#define RANDLEARN_ACTIVATION_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "backend/functors.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// At most 64 bytes, so that a panel holds two vectors or more.
template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

template <class T>
using Vec = hn::Vec<Tag<T>>;

template <class T>
constexpr Index kLanes = hn::MaxLanes(Tag<T>());

/// Within a few units in the last place, by the method of the float32 form below.
HWY_INLINE Vec<double> tanh_of(Tag<double> d, Vec<double> x) {
  const hn::RebindToUnsigned<Tag<double>> bits;
  const auto rounder = hn::Set(d, 0x1.8p52 + 1023);
  x = hn::Min(hn::Max(hn::Add(x, x), hn::Set(d, -40.0)), hn::Set(d, 40.0));
  const auto rounded = hn::MulAdd(x, hn::Set(d, 1.4426950408889634), rounder);
  const auto n = hn::Sub(rounded, rounder);
  // ln 2 comes in two parts, of which the first times n is exact.
  const auto r = hn::NegMulAdd(n, hn::Set(d, 1.90821492927058770002e-10),
                               hn::NegMulAdd(n, hn::Set(d, 6.93147180369123816490e-01), x));
  const auto power = hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(bits, rounded)));
  // (eʳ − 1 − r) / r² by its Taylor series, with the even and the odd terms side by side.
  const auto square = hn::Mul(r, r);
  auto even = hn::Set(d, 1 / 479001600.0);
  auto odd = hn::Set(d, 1 / 6227020800.0);
  constexpr double kEven[] = {1 / 3628800.0, 1 / 40320.0, 1 / 720.0, 1 / 24.0, 1 / 2.0};
  constexpr double kOdd[] = {1 / 39916800.0, 1 / 362880.0, 1 / 5040.0, 1 / 120.0, 1 / 6.0};
#pragma GCC unroll 5
  for (int i = 0; i < 5; ++i) {
    even = hn::MulAdd(even, square, hn::Set(d, kEven[i]));
    odd = hn::MulAdd(odd, square, hn::Set(d, kOdd[i]));
  }
  const auto series = hn::Add(hn::Mul(odd, r), even);
  const auto small = hn::MulAdd(series, square, r);
  const auto m = hn::MulAdd(small, power, hn::Sub(power, hn::Set(d, 1.0)));
  return hn::Div(m, hn::Add(m, hn::Set(d, 2.0)));
}

/// Within 1e-6 of tanh, relatively, in 15 operations.
///
/// tanh x = m / (m + 2), where m = e²ˣ − 1 = 2ⁿ (2ʳ − 1) + (2ⁿ − 1), n is whole and |r| ≤ ½.
HWY_INLINE Vec<float> tanh_of(Tag<float> d, Vec<float> x) {
  const hn::RebindToUnsigned<Tag<float>> bits;
  const auto two_log2_e = hn::Set(d, 2.88539008F);
  // Adding this rounds to a whole number and leaves n's exponent field in the lowest bits.
  const auto rounder = hn::Set(d, 0x1.8p23F + 127);
  x = hn::Min(hn::Max(x, hn::Set(d, -10.0F)), hn::Set(d, 10.0F));
  const auto rounded = hn::MulAdd(x, two_log2_e, rounder);
  const auto r = hn::MulAdd(x, two_log2_e, hn::Sub(rounder, rounded));
  const auto power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(bits, rounded)));
  // (2ʳ − 1) / r, interpolated at five Chebyshev nodes.
  auto p = hn::MulAdd(hn::Set(d, 0.00133813025F), r, hn::Set(d, 0.00966636852F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.0555038101F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.24022349F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.693147181F));
  const auto m = hn::MulAdd(p, hn::Mul(r, power), hn::Sub(power, hn::Set(d, 1.0F)));
  return hn::Div(m, hn::Add(m, hn::Set(d, 2.0F)));
}

template <class T>
HWY_INLINE Vec<T> sigmoid_of(Tag<T> d, Vec<T> x) {
  const auto half = hn::Set(d, T{0.5});
  return hn::MulAdd(half, tanh_of(d, hn::Mul(half, x)), half);
}

/// eˣ for x that is negative but for rounding. What is lost beside 1 becomes 0, because subnormal
/// products would slow the Gram matrix down.
template <class T>
HWY_INLINE Vec<T> decay_of(Tag<T> d, Vec<T> x) {
  const auto least = hn::Set(d, static_cast<T>(sizeof(T) == 4 ? -20 : -80));
  return hn::IfThenElseZero(hn::Gt(x, least), hn::Exp(d, hn::Min(hn::Max(x, least), hn::Zero(d))));
}

template <class T>
HWY_INLINE Vec<T> cos_of(Tag<T> d, Vec<T> x) {
  const auto beyond = hn::Gt(hn::Abs(x), hn::Set(d, T{30000}));  // Highway's range ends at 39000
  const auto near = hn::Cos(d, hn::IfThenZeroElse(beyond, x));
  if (HWY_LIKELY(hn::AllFalse(d, beyond))) return near;
  alignas(64) T lanes[64 / sizeof(T)];
  hn::Store(x, d, lanes);
  for (std::size_t i = 0; i < hn::Lanes(d); ++i) lanes[i] = activate(Activation::cos, lanes[i]);
  return hn::IfThenElse(beyond, hn::Load(d, lanes), near);
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
