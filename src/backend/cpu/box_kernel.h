#pragma once

#include <cstdint>
#include <span>

#include "core/array.h"

namespace randlearn {

/// A soft step across one variable, within one side of an earlier such neuron. Its value is the
/// share of the row that is inside, times a ramp from −1 to 1.
struct BoxNeuron {
  static constexpr std::int32_t kMostInTree = 127;

  /// The side that it lies in: 0 for everywhere, which starts a new tree, or 2k + 1 and 2k + 2 for
  /// the lower and upper sides of the tree's neuron k.
  std::int32_t region = 0;
  std::int32_t variable = 0;
  float threshold = 0;
  float slope = 1;
};

}  // namespace randlearn

// In these matrices the rows of the data run across the columns, of which there is a multiple of
// `kBoxLanes`.
namespace randlearn::cpu {

inline constexpr Index kBoxLanes = 16;

/// Writes a row of `out` for each neuron. `shares` has a row for each region of a tree, the first
/// of ones. `next` is the region that the first neuron makes; the result is that for the one after
/// the last.
Index box_values(std::span<const BoxNeuron> boxes, Index next, In<float> variables,
                 View<float> shares, View<float> out);

/// The sum of the rows of `values`, each times its weight.
void weigh_rows(const float* weights, In<float> values, float* sums);

}  // namespace randlearn::cpu
