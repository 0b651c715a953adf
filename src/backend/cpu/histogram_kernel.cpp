#include "backend/cpu/histogram_kernel.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/histogram_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using SignalTag = hn::CappedTag<float, 16>;
using BinTag = hn::CappedTag<std::uint8_t, kStageLanes>;
using Signals = hn::Vec<SignalTag>;
constexpr Index kSignalStep = hn::MaxLanes(SignalTag());
constexpr Index kBinStep = hn::MaxLanes(BinTag());

void interleave_bins(std::span<const Coarsening, kQuad> variables, Index rows, std::uint8_t* quad) {
  const BinTag d;
  const auto coarse = [&](Coarsening one, Index row) HWY_ATTR {
    const auto spread = hn::ShiftLeftSame(hn::LoadU(d, one.bins + row), one.shift);
    return hn::And(hn::Add(spread, hn::Set(d, one.offset)), hn::Set(d, 0xFC));
  };
  const std::array<Coarsening, kQuad> own = {variables[0], variables[1], variables[2],
                                             variables[3]};
  for (Index row = 0; row < rows; row += kBinStep) {
    hn::StoreInterleaved4(coarse(own[0], row), coarse(own[1], row), coarse(own[2], row),
                          coarse(own[3], row), d, quad + kQuad * row);
  }
}

void interleave_pulls(std::span<const float> weights, const float* gradients,
                      const float* curvatures, float* pulls) {
  const SignalTag d;
  for (Index row = 0; row < std::ssize(weights); row += kSignalStep) {
    const Signals weight = hn::LoadU(d, &weights[row]);
    hn::StoreInterleaved2(hn::Mul(weight, hn::LoadU(d, gradients + row)),
                          hn::Mul(weight, hn::LoadU(d, curvatures + row)), d, pulls + 2 * row);
  }
}

Picked pick(const Picking& picking, View<float> signals, std::int32_t* rows) {
  const SignalTag d;
  const hn::RebindToSigned<SignalTag> di;
  const Signals zero = hn::Zero(d);
  const Signals unit = hn::Set(d, 1 / picking.sure);
  const Signals share = hn::Set(d, signals.cols == 2 ? 1.0F : 1.0F / 3);
  Signals lengths = zero;
  Signals curvatures = zero;
  Index count = 0;
  for (Index row = 0; row < signals.rows; row += kSignalStep) {
    std::array<Signals, 3> sums = {zero, zero, zero};
    Signals curvature = zero;
    for (Index k = 0; k < picking.pulls.rows; ++k) {
      Signals gradient;
      Signals own;
      hn::LoadInterleaved2(d, &picking.pulls(k, 2 * row), gradient, own);
      const int channel = picking.channels[k];
      Signals& sum = sums[std::abs(channel) - 1];
      sum = channel > 0 ? hn::Add(sum, gradient) : hn::Sub(sum, gradient);
      curvature = hn::MulAdd(own, share, curvature);
    }
    const Signals length = hn::Sqrt(
        hn::MulAdd(sums[0], sums[0], hn::MulAdd(sums[1], sums[1], hn::Mul(sums[2], sums[2]))));
    lengths = hn::Add(lengths, length);
    curvatures = hn::Add(curvatures, curvature);
    const Signals chance =
        hn::Mul(hn::MulAdd(curvature, hn::Set(d, picking.curvature), length), unit);
    const auto picked = hn::Gt(chance, hn::LoadU(d, picking.uniforms + row));
    const Signals factor =
        hn::IfThenElseZero(picked, hn::Max(hn::Div(hn::Set(d, 1.0F), chance), hn::Set(d, 1.0F)));
    if (signals.cols == 2) {
      hn::StoreInterleaved2(hn::Mul(sums[0], factor), hn::Mul(curvature, factor), d,
                            signals.row(row));
    } else {
      hn::StoreInterleaved4(hn::Mul(sums[0], factor), hn::Mul(sums[1], factor),
                            hn::Mul(sums[2], factor), hn::Mul(curvature, factor), d,
                            signals.row(row));
    }
    const auto listed = hn::RebindMask(di, picked);
    hn::StoreU(hn::Compress(hn::Iota(di, static_cast<std::int32_t>(row)), listed), di,
               rows + count);
    count += static_cast<Index>(hn::CountTrue(di, listed));
  }
  return {count, hn::GetLane(hn::SumOfLanes(d, lengths)),
          hn::GetLane(hn::SumOfLanes(d, curvatures))};
}

// Four rows are written whether there are any or not, which spares most of the branches.
HWY_INLINE std::int32_t* list_bits(std::uint64_t bits, Index first, std::int32_t* rows) {
  std::int32_t* const end = rows + std::popcount(bits);
  do {
    for (int i = 0; i < 4; ++i, bits &= bits - 1)
      *rows++ = static_cast<std::int32_t>(first) + std::countr_zero(bits);
  } while (rows < end);
  return end;
}

Index divide(Cut cut, const std::uint8_t* bins, std::uint8_t fresh, bool upper,
             std::span<std::uint8_t> leaves, std::int32_t* rows) {
  const BinTag d;
  const auto leaf = hn::Set(d, cut.leaf);
  const auto change = hn::Set(d, cut.leaf ^ fresh);
  const auto wanted = hn::Set(d, upper ? fresh : cut.leaf);
  std::int32_t* next = rows;
  for (Index first = 0; first < std::ssize(leaves); first += kStageLanes) {
    std::uint64_t bits = 0;
    for (Index i = 0; i < kStageLanes; i += kBinStep) {
      const auto before = hn::LoadU(d, &leaves[first + i]);
      const auto moves = hn::And(hn::Eq(hn::AndNot(hn::Set(d, kUnpicked), before), leaf),
                                 hn::Gt(hn::LoadU(d, bins + first + i), hn::Set(d, cut.bin)));
      const auto after = hn::Xor(before, hn::IfThenElseZero(moves, change));
      hn::StoreU(after, d, &leaves[first + i]);
      std::uint64_t some = 0;
      hn::StoreMaskBits(d, hn::Eq(after, wanted), reinterpret_cast<std::uint8_t*>(&some));
      bits |= some << i;
    }
    next = list_bits(bits, first, next);
  }
  return next - rows;
}

// Two quads at a time, whose sums stay in the nearest cache.
template <class Signal>
HWY_INLINE void add_rows(In<std::uint8_t> quads, const float* signals,
                         std::span<const std::int32_t> rows, float* sums) {
  constexpr Index kChannels = sizeof(Signal) / sizeof(float);
  for (Index quad = 0; quad < quads.rows; quad += 2, sums += 2 * kQuadCells * kChannels) {
    const std::array<const std::uint8_t*, 2> pair = {quads.row(quad), quads.row(quad + 1)};
    for (const Index row : rows) {
      Signal signal;
      std::memcpy(&signal, signals + kChannels * row, sizeof signal);
      HWY_UNROLL(8)
      for (Index j = 0; j < 2 * kQuad; ++j) {
        const Index bin = pair[j / kQuad][kQuad * row + j % kQuad];
        float* cell = sums + kChannels * (j / kQuad * kQuadCells + j % kQuad + bin);
        Signal sum;
        std::memcpy(&sum, cell, sizeof sum);
        sum += signal;
        std::memcpy(cell, &sum, sizeof sum);
      }
    }
  }
}

void histogram(In<std::uint8_t> quads, In<float> signals, std::span<const std::int32_t> rows,
               float* sums, float* whole) {
  using Two = float __attribute__((vector_size(8)));
  using Four = float __attribute__((vector_size(16)));
  const Index line = kQuad * signals.cols;
  std::fill_n(sums, quads.rows * kCoarseBins * line, 0.0F);
  (signals.cols == 2 ? add_rows<Two> : add_rows<Four>)(quads, signals.data, rows, sums);

  const hn::CappedTag<float, 2 * kQuad> d;
  for (Index quad = 0; quad < quads.rows; ++quad) {
    for (Index lane = 0; lane < line; lane += Index{hn::MaxLanes(d)}) {
      auto sum = hn::Zero(d);
      for (Index bin = 0, at = quad * kCoarseBins * line + lane; bin < kCoarseBins;
           ++bin, at += line) {
        sum = hn::Add(sum, hn::LoadU(d, sums + at));
        hn::StoreU(sum, d, sums + at);
        if (whole != nullptr) hn::StoreU(hn::Sub(hn::LoadU(d, whole + at), sum), d, whole + at);
      }
    }
  }
}

template <Index kChannels>
HWY_INLINE BestCut score_cuts(const float* sums, Index quads, const CutRules& rules) {
  const SignalTag d;
  const float* all = sums + kChannels * (kQuadCells - 1);
  const float total = all[kChannels - 1];
  const Signals least = hn::Set(d, rules.least_curvature);
  const Signals penalty = hn::Set(d, rules.penalty);
  const Signals unsplit =
      hn::Set(d, std::inner_product(all, all + kChannels - 1, all, 0.0F) / (total + rules.penalty));
  Signals best = hn::Zero(d);
  Signals where = hn::Zero(d);
  for (Index quad = 0; quad < quads; ++quad) {
    std::array<float, 16> directions{};
    for (Index j = 0; j < 16; j += kQuad)
      std::copy_n(rules.directions + kQuad * quad, kQuad, &directions[j]);
    Signals cells = hn::Iota(d, static_cast<float>(quad * kQuadCells));
    for (Index cell = 0; cell < kQuadCells; cell += kSignalStep, sums += kChannels * kSignalStep) {
      std::array<Signals, kChannels> lower;
      if constexpr (kChannels == 2) {
        hn::LoadInterleaved2(d, sums, lower[0], lower[1]);
      } else {
        hn::LoadInterleaved4(d, sums, lower[0], lower[1], lower[2], lower[3]);
      }
      const Signals rest = hn::Sub(hn::Set(d, total), lower.back());
      const Signals below = hn::Add(lower.back(), penalty);
      const Signals above = hn::Add(rest, penalty);
      Signals squares = hn::Zero(d);
      Signals rise = hn::Zero(d);
      for (Index c = 0; c + 1 < kChannels; ++c) {
        const Signals upper = hn::Sub(hn::Set(d, all[c]), lower[c]);
        const Signals low = hn::Mul(lower[c], above);
        const Signals high = hn::Mul(upper, below);
        squares = hn::MulAdd(low, lower[c], hn::MulAdd(high, upper, squares));
        rise = hn::Add(rise, hn::Sub(low, high));
      }
      const Signals gain = hn::Sub(hn::Div(squares, hn::Mul(below, above)), unsplit);
      const auto allowed =
          hn::And(hn::Ge(hn::Min(lower.back(), rest), least),
                  hn::Ge(hn::Mul(rise, hn::LoadU(d, &directions[cell % kQuad])), hn::Zero(d)));
      const auto better = hn::And(allowed, hn::Gt(gain, best));
      best = hn::IfThenElse(better, gain, best);
      where = hn::IfThenElse(better, cells, where);
      cells = hn::Add(cells, hn::Set(d, kSignalStep));
    }
  }
  const Signals most = hn::MaxOfLanes(d, best);
  const Signals first =
      hn::MinOfLanes(d, hn::IfThenElse(hn::Eq(best, most), where, hn::Set(d, 1e9F)));
  return {hn::GetLane(most), static_cast<Index>(hn::GetLane(first))};
}

BestCut score_all(const float* sums, Index quads, Index channels, const CutRules& rules) {
  return channels == 2 ? score_cuts<2>(sums, quads, rules) : score_cuts<4>(sums, quads, rules);
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(interleave_bins);
HWY_EXPORT(interleave_pulls);
HWY_EXPORT(pick);
HWY_EXPORT(divide);
HWY_EXPORT(histogram);
HWY_EXPORT(score_all);

void pack_quad(std::span<const Coarsening, kQuad> variables, Index rows, std::uint8_t* quad) {
  HWY_DYNAMIC_DISPATCH(interleave_bins)(variables, rows, quad);
}

void weigh_pulls(std::span<const float> weights, const float* gradients, const float* curvatures,
                 float* pulls) {
  HWY_DYNAMIC_DISPATCH(interleave_pulls)(weights, gradients, curvatures, pulls);
}

Picked pick_rows(const Picking& picking, View<float> signals, std::int32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(pick)(picking, signals, rows);
}

Index cut_rows(Cut cut, const std::uint8_t* bins, std::uint8_t fresh, bool upper,
               std::span<std::uint8_t> leaves, std::int32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(divide)(cut, bins, fresh, upper, leaves, rows);
}

void sum_histogram(In<std::uint8_t> quads, In<float> signals, std::span<const std::int32_t> rows,
                   float* sums, float* whole) {
  HWY_DYNAMIC_DISPATCH(histogram)(quads, signals, rows, sums, whole);
}

BestCut best_cut(const float* sums, Index quads, Index channels, const CutRules& rules) {
  return HWY_DYNAMIC_DISPATCH(score_all)(sums, quads, channels, rules);
}

}  // namespace randlearn::cpu
#endif
