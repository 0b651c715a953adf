#include "backend/cpu/loss_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/loss_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Within it, the exponential of a sum and its square are normal numbers.
constexpr float kLargestSum = 40;

// Calls `visit(tag, first row)` for whole vectors, and then for each row that is left.
template <class Visit>
HWY_INLINE void for_lanes(Index rows, const Visit& visit) {
  const hn::CappedTag<float, 16> wide;
  constexpr Index kStep = hn::MaxLanes(wide);
  Index i = 0;
  for (; i + kStep <= rows; i += kStep) visit(wide, i);
  for (; i < rows; ++i) visit(hn::CappedTag<float, 1>(), i);
}

template <class D>
HWY_INLINE hn::Vec<D> bounded_exp(D d, hn::Vec<D> x) {
  return hn::Exp(d, hn::Clamp(x, hn::Set(d, -kLargestSum), hn::Set(d, kLargestSum)));
}

void softmax_slopes(In<float> targets, In<float> sums, View<float> gradients,
                    View<float> curvatures, float* values) {
  for_lanes(sums.cols, [=](auto d, Index i) HWY_ATTR {
    const auto zero = hn::Zero(d);
    const auto one = hn::Set(d, 1.0F);
    auto top = sums.rows == 1 ? zero : hn::LoadU(d, &sums(0, i));
    for (Index k = 0; k < sums.rows; ++k) top = hn::Max(top, hn::LoadU(d, &sums(k, i)));
    auto total = sums.rows == 1 ? bounded_exp(d, hn::Neg(top)) : zero;
    for (Index k = 0; k < sums.rows; ++k) {
      const auto odds = bounded_exp(d, hn::Sub(hn::LoadU(d, &sums(k, i)), top));
      hn::StoreU(odds, d, &gradients(k, i));
      total = hn::Add(total, odds);
    }
    const auto unit = hn::Div(one, total);
    for (Index k = 0; k < sums.rows; ++k) {
      const auto chance = hn::Mul(hn::LoadU(d, &gradients(k, i)), unit);
      const auto is_class = hn::Gt(hn::LoadU(d, &targets(k, i)), zero);
      hn::StoreU(hn::Sub(chance, hn::IfThenElseZero(is_class, one)), d, &gradients(k, i));
      hn::StoreU(hn::MulAdd(chance, hn::Sub(one, chance), hn::Set(d, 1e-9F)), d, &curvatures(k, i));
      top = hn::Sub(top, hn::IfThenElseZero(is_class, hn::LoadU(d, &sums(k, i))));
    }
    if (values != nullptr) hn::StoreU(hn::Add(top, hn::Log(d, total)), d, values + i);
  });
}

void power_slopes(float power, In<float> targets, In<float> sums, View<float> gradients,
                  View<float> curvatures) {
  for_lanes(sums.cols, [=](auto d, Index i) HWY_ATTR {
    const auto sum = hn::LoadU(d, sums.data + i);
    const auto curvature = bounded_exp(d, hn::Mul(hn::Set(d, 2 - power), sum));
    const auto factor = bounded_exp(d, hn::Mul(hn::Set(d, 1 - power), sum));
    hn::StoreU(curvature, d, curvatures.data + i);
    hn::StoreU(hn::NegMulAdd(factor, hn::LoadU(d, targets.data + i), curvature), d,
               gradients.data + i);
  });
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(softmax_slopes);
HWY_EXPORT(power_slopes);

void logistic_slopes(In<float> targets, In<float> sums, View<float> gradients,
                     View<float> curvatures, float* values) {
  HWY_DYNAMIC_DISPATCH(softmax_slopes)(targets, sums, gradients, curvatures, values);
}

void tweedie_slopes(float power, In<float> targets, In<float> sums, View<float> gradients,
                    View<float> curvatures) {
  HWY_DYNAMIC_DISPATCH(power_slopes)(power, targets, sums, gradients, curvatures);
}

}  // namespace randlearn::cpu
#endif
