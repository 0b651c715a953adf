#include "backend/cpu/stage_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/stage_kernel.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using SumTag = hn::CappedTag<float, 16>;

// A binary search in every lane. Each step is taken for many rows, so that their gathers overlap.
void search_bins(std::span<const float> edges, std::span<const float> values, std::uint8_t* bins) {
  const SumTag d;
  const hn::RebindToSigned<SumTag> di;
  const hn::Rebind<std::uint8_t, SumTag> db;
  constexpr Index kStep = hn::MaxLanes(d);
  for (Index first = 0; first < std::ssize(values); first += kStageLanes) {
    HWY_ALIGN std::array<std::int32_t, kStageLanes> below{};
    for (auto half = static_cast<std::int32_t>(edges.size() + 1) / 2; half > 0; half /= 2) {
      for (Index i = 0; i < kStageLanes; i += kStep) {
        const auto place = hn::Load(di, &below[i]);
        const auto above =
            hn::Gt(hn::LoadU(d, &values[first + i]), hn::GatherIndex(d, &edges[half - 1], place));
        hn::Store(hn::Add(place, hn::IfThenElseZero(hn::RebindMask(di, above), hn::Set(di, half))),
                  di, &below[i]);
      }
    }
    for (Index i = 0; i < kStageLanes; i += kStep)
      hn::StoreU(hn::DemoteTo(db, hn::Load(di, &below[i])), db, bins + first + i);
  }
}

template <Index kVectors>
HWY_INLINE void route_vectors(std::span<const Cut> cuts, In<std::uint8_t> bins, Index first,
                              std::uint8_t* leaves) {
  const hn::CappedTag<std::uint8_t, kStageLanes> d;
  constexpr Index kStep = hn::MaxLanes(d);
  hn::Vec<decltype(d)> places[kVectors];  // NOLINT(modernize-avoid-c-arrays)
  for (auto& place : places) place = hn::Zero(d);
  auto fresh = hn::Zero(d);
  for (const Cut& cut : cuts) {
    fresh = hn::Add(fresh, hn::Set(d, 1));
    const auto leaf = hn::Set(d, cut.leaf);
    const auto bin = hn::Set(d, cut.bin);
    const std::uint8_t* column = &bins(cut.variable, first);
    for (Index v = 0; v < kVectors; ++v) {
      const auto above = hn::Gt(hn::LoadU(d, column + v * kStep), bin);
      places[v] = hn::IfThenElse(hn::And(hn::Eq(places[v], leaf), above), fresh, places[v]);
    }
  }
  for (Index v = 0; v < kVectors; ++v) hn::StoreU(places[v], d, leaves + first + v * kStep);
}

void route(std::span<const Cut> cuts, In<std::uint8_t> bins, std::uint8_t* leaves) {
  constexpr Index kStep = hn::MaxLanes(hn::CappedTag<std::uint8_t, kStageLanes>());
  Index first = 0;
  for (; first + 6 * kStep <= bins.cols; first += 6 * kStep)
    route_vectors<6>(cuts, bins, first, leaves);
  for (; first < bins.cols; first += kStep) route_vectors<1>(cuts, bins, first, leaves);
}

// A few vectors of values are looked up in the registers, which is far quicker than a gather.
void look_up(std::span<const float> values, Index count, const std::uint8_t* leaves,
             std::span<float> sums) {
  const SumTag d;
  const hn::RebindToSigned<SumTag> di;
  const hn::Rebind<std::uint8_t, SumTag> db;
  constexpr Index kStep = hn::MaxLanes(d);
  if (count > kStep * kStep / 2 || round_up(count, kStep) > std::ssize(values)) {
    for (Index i = 0; i < std::ssize(sums); ++i) sums[i] += values[leaves[i]];
    return;
  }
  for (Index i = 0; i < std::ssize(sums); i += kStep) {
    const auto leaf = hn::PromoteTo(di, hn::LoadU(db, leaves + i));
    const auto lane = hn::IndicesFromVec(d, hn::And(leaf, hn::Set(di, kStep - 1)));
    auto value = hn::TableLookupLanes(hn::LoadU(d, values.data()), lane);
    for (std::int32_t first = kStep; first < count; first += kStep) {
      value = hn::IfThenElse(hn::RebindMask(d, hn::Lt(leaf, hn::Set(di, first))), value,
                             hn::TableLookupLanes(hn::LoadU(d, &values[first]), lane));
    }
    hn::StoreU(hn::Add(hn::LoadU(d, &sums[i]), value), d, &sums[i]);
  }
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(search_bins);
HWY_EXPORT(route);
HWY_EXPORT(look_up);

void find_bins(std::span<const float> edges, std::span<const float> values, std::uint8_t* bins) {
  HWY_DYNAMIC_DISPATCH(search_bins)(edges, values, bins);
}

void find_leaves(std::span<const Cut> cuts, In<std::uint8_t> bins, std::uint8_t* leaves) {
  HWY_DYNAMIC_DISPATCH(route)(cuts, bins, leaves);
}

void add_leaves(std::span<const float> values, Index count, const std::uint8_t* leaves,
                std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(look_up)(values, count, leaves, sums);
}

}  // namespace randlearn::cpu
#endif
