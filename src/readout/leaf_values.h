// The values of one stage's leaves, from how the loss pulls at their rows.
#pragma once

#include <array>

#include "features/stages.h"
#include "loss/loss.h"

namespace randlearn {

struct Pull {
  float gradient = 0;
  float curvature = 0;

  void operator+=(Pull other) {
    gradient += other.gradient;
    curvature += other.curvature;
  }
};

using LeafPulls = std::array<Pull, Cut::kMostLeaves>;
using LeafValues = std::array<float, Cut::kMostLeaves>;

/// The `pulls` are as from `weigh_pulls`, for a multiple of `kStageLanes` rows in `count` leaves.
LeafPulls sum_leaves(const float* pulls, std::span<const std::uint8_t> leaves, Index count);

struct LeafRules {
  double rate;     ///< The share of Newton's step that is taken.
  double penalty;  ///< Which draws each side of a cut towards the value of both.
  Loss::Link link;
  const Directions& directions;  ///< Of the variables.
};

LeafValues solve_leaves(const Stage& stage, LeafPulls sums, const LeafRules& rules);

}  // namespace randlearn
