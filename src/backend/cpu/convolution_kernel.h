// Convolutions with kernels of nine taps, of which three are 2 and six are −1. Over 3, an output is
// the sum of three values less a third of the sum of all nine, and kernels share that second term.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/array.h"

namespace randlearn::cpu {

inline constexpr Index kTaps = 9;

/// The kernels read and write up to so many values beyond those that they are asked for.
inline constexpr Index kStepLanes = 16;

/// Kernels that see the same series, and what is kept of their outputs.
struct Bank {
  static constexpr Index kKernels = 8;
  static constexpr Index kBiases = 4;  ///< Of each kernel.

  /// A mean over the positions above a bias takes this share of all besides, so that it is steady.
  static constexpr float kLeastShare = 0.05F;

  /// Sizes count by their square roots, which tames those of a loud case.
  enum class Pooling {
    shares,   ///< For each bias: the share of the outputs that lie above it.
    moments,  ///< That, their mean excess, and their mean place from −½ to ½.
    contest,  ///< For each kernel: its outputs where it is the highest, or lowest, over all.
  };

  Pooling pooling = Pooling::shares;
  std::array<std::array<std::uint8_t, 3>, kKernels> taps = {};  ///< Those that are 2.
  std::array<std::array<float, kBiases>, kKernels> biases = {};

  [[nodiscard]] Index width() const {
    if (pooling == Pooling::contest) return 2 * kKernels;
    return kKernels * kBiases * (pooling == Pooling::moments ? 3 : 1);
  }
};

/// So many positions of a series. Tap j of position t is `first[t + j * dilation]`.
struct Stride {
  const float* first;
  Index dilation;
  Index count;

  bool operator==(const Stride&) const = default;
};

/// A third of the sum of each position's taps.
void sum_taps(const Stride& series, float* thirds);

/// Writes the bank's features. No output of a kernel is ever stored.
void pool_bank(const Bank& bank, const Stride& series, const float* thirds, float* features);

/// The sum of the features times their weights.
float weigh_features(std::span<const float> features, const float* weights);

}  // namespace randlearn::cpu
