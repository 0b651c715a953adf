#include "readout/leaf_values.h"

#include <cmath>

namespace randlearn {
namespace {

// Under a link, the curvature says little of the loss further away than this.
constexpr double kLongestOnLink = 4;

}  // namespace

// Rows take turns at several sums, since neighbours often share a leaf and would wait for it.
LeafPulls sum_leaves(const float* pulls, std::span<const std::uint8_t> leaves, Index count) {
  constexpr Index kTurns = 4;
  using Pair = float __attribute__((vector_size(8), aligned(4), may_alias));
  std::array<LeafPulls, kTurns> sums{};
  for (Index row = 0; row < std::ssize(leaves); row += kTurns) {
    for (Index turn = 0; turn < kTurns; ++turn)
      reinterpret_cast<Pair&>(sums[turn][leaves[row + turn]]) +=
          reinterpret_cast<const Pair*>(pulls)[row + turn];
  }
  for (Index turn = 1; turn < kTurns; ++turn) {
    for (Index leaf = 0; leaf < count; ++leaf) sums[0][leaf] += sums[turn][leaf];
  }
  return sums[0];
}

// From the root down. A cut across a monotone variable parts the values that its sides may take.
LeafValues solve_leaves(const Stage& stage, LeafPulls sums, const LeafRules& rules) {
  std::array<Pull, Cut::kMostLeaves> lower;  // of each cut, whose upper side is `sums[cut + 1]`
  for (Index k = std::ssize(stage) - 1; k >= 0; --k) {
    lower[k] = sums[stage[k].leaf];
    sums[stage[k].leaf] += sums[k + 1];
  }
  struct Leaf {
    double value, low, high;
  };
  const auto within = [&](const Leaf& both, Pull own) {
    const double value =
        (rules.penalty * both.value - own.gradient) / (own.curvature + rules.penalty);
    return Leaf{std::clamp(value, both.low, both.high), both.low, both.high};
  };
  std::array<Leaf, Cut::kMostLeaves> leaves;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const double longest = rules.link == Loss::Link::identity ? HUGE_VAL : kLongestOnLink;
  leaves[0] = within({0, -longest, longest}, sums[0]);
  for (std::size_t k = 0; k < stage.size(); ++k) {
    Leaf& low = leaves[stage[k].leaf];
    Leaf& high = leaves[k + 1] = within(low, sums[k + 1]);
    const double both = std::exchange(low, within(low, lower[k])).value;
    const int direction = rules.directions.empty() ? 0 : rules.directions[stage[k].variable];
    if (direction == 0) continue;
    if (direction * (high.value - low.value) < 0) low.value = high.value = both;
    (direction > 0 ? low.high : low.low) = (direction > 0 ? high.low : high.high) =
        (low.value + high.value) / 2;
  }
  LeafValues values{};
  for (std::size_t leaf = 0; leaf <= stage.size(); ++leaf)
    values[leaf] = static_cast<float>(rules.rate * leaves[leaf].value);
  return values;
}

}  // namespace randlearn
