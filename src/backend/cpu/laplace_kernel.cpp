#include "backend/cpu/laplace_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/laplace_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

void laplace(View<float> squares) {
  const Tag<float> d;
  constexpr Index kStep = hn::MaxLanes(d);
  const auto apply = [&](float* values) HWY_ATTR {
    const auto distance = hn::Sqrt(hn::Max(hn::LoadU(d, values), hn::Zero(d)));
    hn::StoreU(decay_of<float>(d, hn::Neg(distance)), d, values);
  };
  for (Index i = 0; i < squares.rows; ++i) {
    float* row = squares.row(i);
    Index j = 0;
    for (; j + kStep <= squares.cols; j += kStep) apply(row + j);
    std::array<float, kStep> rest{};
    std::copy(row + j, row + squares.cols, rest.begin());
    apply(rest.data());
    std::copy_n(rest.begin(), squares.cols - j, row + j);
  }
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(laplace);

void laplace_of_squares(View<float> squares) { HWY_DYNAMIC_DISPATCH(laplace)(squares); }

}  // namespace randlearn::cpu
#endif
