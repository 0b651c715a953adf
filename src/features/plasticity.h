#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/layer.h"
#include "core/array.h"
#include "core/context.h"

namespace randlearn {

/// Batch Intrinsic Plasticity (Neumann and Steil): gives each tanh or sigmoid neuron the slope and
/// bias under which its outputs come closest to an exponential distribution.
class Plasticity {
 public:
  /// A line has two parameters, so this many rows fix it well.
  static constexpr Index kRows = 1024;

  /// `inputs` are encoded training rows. O(neurons · rows · (inputs + log rows)).
  Plasticity(Context& context, Layer layer, const Matrix& inputs);

  /// The layer for one mean, or without one for a random mean for each neuron.
  [[nodiscard]] Layer adapt(std::optional<double> mean, std::uint64_t seed) const;

 private:
  Context& context_;
  Layer layer_;
  std::vector<Activation> activations_;
  Array<double> sorted_;  // neurons × rows: each neuron's w · x, rising
};

}  // namespace randlearn
