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

/// Within a few units in the last place.
///
/// tanh x = (e²ˣ − 1) / (e²ˣ + 1), where e²ˣ = 2ⁿ · eʳ, n is whole and |r| ≤ ½ ln 2. Padé's
/// eʳ = (even + odd) / (even − odd) needs no division of its own.
HWY_INLINE Vec<double> tanh_of(Tag<double> d, Vec<double> x) {
  const hn::RebindToUnsigned<Tag<double>> bits;
  // Adding this rounds to a whole number and leaves n's exponent field in the lowest bits.
  const auto rounder = hn::Set(d, 0x1.8p52 + 1023);
  x = hn::Min(hn::Max(x, hn::Set(d, -20.0)), hn::Set(d, 20.0));
  const auto rounded = hn::MulAdd(x, hn::Set(d, 2.8853900817779268), rounder);
  // Half of r. Where the rounding of ln 2 adds up, tanh is too flat to show it.
  const auto half = hn::NegMulAdd(hn::Sub(rounded, rounder), hn::Set(d, 0.34657359027997264), x);
  const auto power = hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(bits, rounded)));
  const auto square = hn::Mul(half, half);
  auto even = hn::Add(square, hn::Set(d, 210.0));
  even = hn::MulAdd(even, square, hn::Set(d, 4725.0));
  even = hn::MulAdd(even, square, hn::Set(d, 10395.0));
  auto odd = hn::MulAdd(hn::Set(d, 21.0), square, hn::Set(d, 1260.0));
  odd = hn::Mul(hn::MulAdd(odd, square, hn::Set(d, 10395.0)), half);
  const auto less = hn::Sub(power, hn::Set(d, 1.0));
  const auto more = hn::Add(power, hn::Set(d, 1.0));
  return hn::Div(hn::MulAdd(less, even, hn::Mul(more, odd)),
                 hn::MulAdd(more, even, hn::Mul(less, odd)));
}

/// Within 4e-7 of tanh, relatively, in 13 operations. It is the best ratio of degrees 9 and 8 up to
/// where that reaches 1.
HWY_INLINE Vec<float> tanh_of(Tag<float> d, Vec<float> x) {
  x = hn::Min(hn::Max(x, hn::Set(d, -8.109839F)), hn::Set(d, 8.109839F));
  const auto square = hn::Mul(x, x);
  auto above = hn::MulAdd(hn::Set(d, 1.49033035e-08F), square, hn::Set(d, 2.16832577e-05F));
  auto below = hn::MulAdd(hn::Set(d, 8.39645281e-07F), square, hn::Set(d, 0.000339105492F));
  above = hn::MulAdd(above, square, hn::Set(d, 0.00355953164F));
  below = hn::MulAdd(below, square, hn::Set(d, 0.0261191912F));
  above = hn::MulAdd(above, square, hn::Set(d, 0.134345412F));
  below = hn::MulAdd(below, square, hn::Set(d, 0.467678696F));
  above = hn::MulAdd(above, square, hn::Set(d, 1.0F));
  below = hn::MulAdd(below, square, hn::Set(d, 1.0F));
  return hn::Div(hn::Mul(x, above), below);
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
