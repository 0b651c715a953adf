#include "backend/cpu/convolution_kernel.h"

#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/convolution_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using StepTag = hn::CappedTag<float, kStepLanes>;
using Steps = hn::Vec<StepTag>;
constexpr Index kStepsAtOnce = hn::MaxLanes(StepTag());

void add_taps(const Stride& series, float* thirds) {
  const StepTag d;
  const auto [first, dilation, count] = series;
  for (Index t = 0; t < count; t += kStepsAtOnce) {
    Steps sum = hn::LoadU(d, first + t);
    HWY_UNROLL(8)
    for (Index j = 1; j < kTaps; ++j) sum = hn::Add(sum, hn::LoadU(d, first + t + j * dilation));
    hn::StoreU(hn::Mul(sum, hn::Set(d, 1.0F / 3)), d, thirds + t);
  }
}

// One instruction where the processor has masks, and two elsewhere.
HWY_INLINE Steps add_where(hn::Mask<StepTag> mask, Steps sum, Steps more) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::IfThenElse(mask, hn::Add(sum, more), sum);
#else
  return hn::Add(sum, hn::IfThenElseZero(mask, more));
#endif
}

// Adds up the lanes of four vectors, which takes hardly longer than those of one.
HWY_INLINE void write_totals(const std::array<Steps, 4>& sums, float factor, float* out) {
#if HWY_TARGET == HWY_SCALAR
  for (const Steps& sum : sums) *out++ = factor * hn::GetLane(sum);
#else
  const StepTag d;
  const hn::Repartition<std::uint64_t, StepTag> pairs;
  const auto halves = [&](Steps a, Steps b) HWY_ATTR {
    return hn::BitCast(pairs, hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b)));
  };
  const auto low = halves(sums[0], sums[1]);
  const auto high = halves(sums[2], sums[3]);
  HWY_ALIGN std::array<float, kStepsAtOnce> blocks;  // NOLINT(*-member-init)
  hn::Store(hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, low, high)),
                    hn::BitCast(d, hn::InterleaveUpper(pairs, low, high))),
            d, blocks.data());
  const hn::CappedTag<float, 4> four;
  auto total = hn::Load(four, blocks.data());
  for (Index i = 4; i < kStepsAtOnce; i += 4) total = hn::Add(total, hn::Load(four, &blocks[i]));
  hn::StoreU(hn::Mul(total, hn::Set(four, factor)), four, out);
#endif
}

struct Tapped {
  Tapped() = default;
  Tapped(const Stride& series, const std::array<std::uint8_t, 3>& own)
      : taps{series.first + own[0] * series.dilation, series.first + own[1] * series.dilation,
             series.first + own[2] * series.dilation} {}

  [[nodiscard]] HWY_INLINE Steps output(Index t, Steps third) const {
    const StepTag d;
    return hn::Add(hn::Add(hn::LoadU(d, taps[0] + t), hn::LoadU(d, taps[1] + t)),
                   hn::Sub(hn::LoadU(d, taps[2] + t), third));
  }

  std::array<const float*, 3> taps = {};
};

template <bool kMoments>
HWY_INLINE void pool_kernel(Tapped kernel, const std::array<float, Bank::kBiases>& own, Index count,
                            const float* thirds, float* features) {
  const StepTag d;
  const float unit = 1 / static_cast<float>(count);
  const Steps zero = hn::Zero(d);
  const std::array biases = {hn::Set(d, own[0]), hn::Set(d, own[1]), hn::Set(d, own[2]),
                             hn::Set(d, own[3])};
  std::array shares = {zero, zero, zero, zero};
  std::array excesses = shares;
  std::array places = shares;
  Steps place = hn::Iota(d, 0.5F - 0.5F * static_cast<float>(count));
  const auto add = [&](Steps output) HWY_ATTR {
    HWY_UNROLL(4)
    for (Index b = 0; b < Bank::kBiases; ++b) {
      const auto above = hn::Gt(output, biases[b]);
      shares[b] = add_where(above, shares[b], hn::Set(d, 1.0F));
      if constexpr (kMoments) {
        excesses[b] = add_where(above, excesses[b], output);
        places[b] = add_where(above, places[b], place);
      }
    }
    place = hn::Add(place, hn::Set(d, kStepsAtOnce));
  };
  Index t = 0;
  for (; t + kStepsAtOnce < count; t += kStepsAtOnce)
    add(kernel.output(t, hn::LoadU(d, thirds + t)));
  add(hn::IfThenElse(hn::FirstN(d, count - t), kernel.output(t, hn::LoadU(d, thirds + t)),
                     hn::Set(d, -HUGE_VALF)));
  write_totals(shares, unit, features);
  if constexpr (kMoments) {
    for (Index b = 0; b < Bank::kBiases; ++b)
      excesses[b] = hn::NegMulAdd(shares[b], biases[b], excesses[b]);
    write_totals(excesses, unit, features + Bank::kBiases);
    write_totals(places, unit * unit, features + 2 * Bank::kBiases);
    const hn::CappedTag<float, Bank::kBiases> some;
    for (float* at = features; at < features + Bank::kBiases; at += hn::Lanes(some)) {
      const auto share = hn::Add(hn::LoadU(some, at), hn::Set(some, Bank::kLeastShare));
      const auto excess = hn::ZeroIfNegative(hn::LoadU(some, at + Bank::kBiases));
      hn::StoreU(hn::Sqrt(hn::Div(excess, share)), some, at + Bank::kBiases);
      hn::StoreU(hn::Div(hn::LoadU(some, at + 2 * Bank::kBiases), share), some,
                 at + 2 * Bank::kBiases);
    }
  }
}

// Each kernel's output has its own factor, a little above the last, so that rounding decides no
// tie.
void pool_contest(const Bank& bank, const Stride& series, const float* thirds, float* features) {
  const StepTag d;
  const Index count = series.count;
  std::array<Tapped, Bank::kKernels> kernels;
  for (Index k = 0; k < Bank::kKernels; ++k) kernels[k] = {series, bank.taps[k]};
  std::array<std::array<Steps, 4>, 4> sums;  // NOLINT(*-member-init)
  for (auto& some : sums) some.fill(hn::Zero(d));
  for (Index t = 0; t < count; t += kStepsAtOnce) {
    const Steps third = hn::LoadU(d, thirds + t);
    const auto inside = hn::FirstN(d, std::min(count - t, kStepsAtOnce));
    std::array<Steps, Bank::kKernels> outputs;  // NOLINT(*-member-init)
    Steps highest = hn::Zero(d);
    Steps lowest = hn::Zero(d);
    HWY_UNROLL(8)
    for (Index k = 0; k < Bank::kKernels; ++k) {
      const Steps factor = hn::Set(d, 1 + static_cast<float>(k) / 1024);
      outputs[k] = hn::IfThenElseZero(inside, hn::Mul(kernels[k].output(t, third), factor));
      highest = hn::Max(highest, outputs[k]);
      lowest = hn::Min(lowest, outputs[k]);
    }
    HWY_UNROLL(8)
    for (Index k = 0; k < Bank::kKernels; ++k) {
      Steps& high = sums[k / 4][k % 4];
      Steps& low = sums[2 + k / 4][k % 4];
      high = add_where(hn::Eq(outputs[k], highest), high, highest);
      low = add_where(hn::Eq(outputs[k], lowest), low, lowest);
    }
  }
  for (Index i = 0; i < 4; ++i)
    write_totals(sums[i], (i < 2 ? 1 : -1) / static_cast<float>(count), features + 4 * i);
  for (Index j = 0; j < 2 * Bank::kKernels; j += kStepsAtOnce)
    hn::StoreU(hn::Sqrt(hn::LoadU(d, features + j)), d, features + j);
}

void pool_all(const Bank& bank, const Stride& series, const float* thirds, float* features) {
  if (bank.pooling == Bank::Pooling::contest) return pool_contest(bank, series, thirds, features);
  for (Index k = 0; k < Bank::kKernels; ++k) {
    const Tapped kernel(series, bank.taps[k]);
    if (bank.pooling == Bank::Pooling::shares) {
      pool_kernel<false>(kernel, bank.biases[k], series.count, thirds,
                         features + k * Bank::kBiases);
    } else {
      pool_kernel<true>(kernel, bank.biases[k], series.count, thirds,
                        features + 3 * k * Bank::kBiases);
    }
  }
}

float weigh_all(std::span<const float> features, const float* weights) {
  const StepTag d;
  std::array sums = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  Index j = 0;
  while (j + 4 * kStepsAtOnce <= std::ssize(features)) {
    for (Steps& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(d, &features[j]), hn::LoadU(d, weights + j), sum);
      j += kStepsAtOnce;
    }
  }
  const Steps all = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
  return std::inner_product(features.begin() + j, features.end(), weights + j,
                            hn::GetLane(hn::SumOfLanes(d, all)));
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(add_taps);
HWY_EXPORT(pool_all);
HWY_EXPORT(weigh_all);

void sum_taps(const Stride& series, float* thirds) {
  HWY_DYNAMIC_DISPATCH(add_taps)(series, thirds);
}

void pool_bank(const Bank& bank, const Stride& series, const float* thirds, float* features) {
  HWY_DYNAMIC_DISPATCH(pool_all)(bank, series, thirds, features);
}

float weigh_features(std::span<const float> features, const float* weights) {
  return HWY_DYNAMIC_DISPATCH(weigh_all)(features, weights);
}

}  // namespace randlearn::cpu
#endif
