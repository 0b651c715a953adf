#pragma once

#include <cstdint>
#include <span>

#include "core/array.h"

namespace randlearn {

/// One step in the growth of a stage. All rows start in leaf 0, and the stage's cut k moves to
/// leaf k + 1 those of one leaf whose variable lies above one of its bins.
struct Cut {
  static constexpr Index kMostLeaves = 128;

  std::uint8_t leaf = 0;
  std::uint8_t bin = 0;
  std::uint16_t variable = 0;
};

}  // namespace randlearn

// The rows of the data run across these arrays, and their count is a multiple of `kStageLanes`.
namespace randlearn::cpu {

inline constexpr Index kStageLanes = 64;

/// How many of the `edges` each value exceeds. They rise, and are one short of a power of two.
void find_bins(std::span<const float> edges, std::span<const float> values, std::uint8_t* bins);

/// Each row's leaf. `bins` has a row for each variable.
void find_leaves(std::span<const Cut> cuts, In<std::uint8_t> bins, std::uint8_t* leaves);

/// Adds to each row's sum the value of its leaf, of which there are `count`. Any `values` after
/// those only make it quicker.
void add_leaves(std::span<const float> values, Index count, const std::uint8_t* leaves,
                std::span<float> sums);

}  // namespace randlearn::cpu
