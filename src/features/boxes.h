#pragma once

#include "features/variables.h"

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

RowMapPtr box_map(Variables variables, std::vector<BoxNeuron> boxes);

MapPtr read_boxes(const MapSource& source);

}  // namespace randlearn
