#pragma once

#include <vector>

namespace randlearn {

/// For each encoded input, or each feature, what it does as a monotone column moves the way that
/// raises the prediction: 1 if it can only rise, −1 if it can only fall, and 0 if it stays. Empty
/// if no column is monotone.
using Directions = std::vector<int>;

/// Of a feature that may do either, and so can have no weight.
inline constexpr int kNeither = 2;

}  // namespace randlearn
