#include "backend/cpu/box_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/box_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using BoxTag = hn::CappedTag<float, kBoxLanes>;

Index fill_boxes(std::span<const BoxNeuron> all, Index next, In<float> variables,
                 View<float> shares, View<float> out) {
  const BoxTag d;
  const auto one = hn::Set(d, 1.0F);
  const auto half = hn::Set(d, 0.5F);
  for (Index j = 0; j < out.rows; ++j, next += 2) {
    const BoxNeuron box = all[j];
    if (box.region == 0) next = 1;
    const auto threshold = hn::Set(d, box.threshold);
    const auto slope = hn::Set(d, box.slope);
    for (Index i = 0; i < out.cols; i += Index{hn::MaxLanes(d)}) {
      const auto rise =
          hn::Mul(hn::Sub(hn::LoadU(d, &variables(box.variable, i)), threshold), slope);
      const auto inside = hn::LoadU(d, &shares(box.region, i));
      const auto neuron = hn::Mul(inside, hn::Min(hn::Max(rise, hn::Neg(one)), one));
      hn::StoreU(neuron, d, &out(j, i));
      hn::StoreU(hn::Mul(hn::Sub(inside, neuron), half), d, &shares(next, i));
      hn::StoreU(hn::Mul(hn::Add(inside, neuron), half), d, &shares(next + 1, i));
    }
  }
  return next;
}

void weigh(const float* weights, In<float> values, float* sums) {
  const BoxTag d;
  for (Index i = 0; i < values.cols; i += Index{hn::MaxLanes(d)}) {
    auto sum = hn::Zero(d);
    for (Index j = 0; j < values.rows; ++j)
      sum = hn::MulAdd(hn::Set(d, weights[j]), hn::LoadU(d, &values(j, i)), sum);
    hn::StoreU(sum, d, sums + i);
  }
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(fill_boxes);
HWY_EXPORT(weigh);

Index box_values(std::span<const BoxNeuron> boxes, Index next, In<float> variables,
                 View<float> shares, View<float> out) {
  return HWY_DYNAMIC_DISPATCH(fill_boxes)(boxes, next, variables, shares, out);
}

void weigh_rows(const float* weights, In<float> values, float* sums) {
  HWY_DYNAMIC_DISPATCH(weigh)(weights, values, sums);
}

}  // namespace randlearn::cpu
#endif
