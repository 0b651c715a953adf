#include "backend/cpu/membrane_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/membrane_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

Index integrate(const Membranes& membranes, double tick, std::int32_t* fired) {
  const hn::CappedTag<double, 8> d;
  constexpr Index kStep = hn::MaxLanes(d);
  const Membranes m = membranes;  // a copy, which the stores cannot change
  Index count = 0;
  for (Index j = 0; j < m.count; j += kStep) {
    const auto old = hn::Load(d, m.potentials + j);
    const auto level = hn::Load(d, m.levels + j);
    auto potential = hn::MulAdd(hn::Sub(old, level), hn::Set(d, m.decay), level);
    for (int k = 0; k < 2; ++k) {
      const auto current = hn::Load(d, m.currents[k] + j);
      potential = hn::MulAdd(current, hn::Set(d, m.current_gains[k]), potential);
      hn::Store(hn::Mul(current, hn::Set(d, m.current_decays[k])), d, m.currents[k] + j);
    }
    potential = hn::IfThenElse(hn::Lt(hn::Set(d, tick), hn::Load(d, m.ready + j)), old, potential);
    hn::Store(potential, d, m.potentials + j);
    if (HWY_LIKELY(hn::AllFalse(d, hn::Gt(potential, hn::Set(d, m.threshold))))) continue;
    for (Index i = j; i < j + kStep; ++i) {
      if (m.potentials[i] > m.threshold) fired[count++] = static_cast<std::int32_t>(i);
    }
  }
  return count;
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(integrate);

Index advance_membranes(const Membranes& membranes, double tick, std::int32_t* fired) {
  return HWY_DYNAMIC_DISPATCH(integrate)(membranes, tick, fired);
}

}  // namespace randlearn::cpu
#endif
