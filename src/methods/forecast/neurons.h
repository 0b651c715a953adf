#pragma once

#include <span>

#include "backend/cpu/packed_layer.h"

namespace randlearn::forecasting {

/// Tanh neurons that each read up to `most` inputs, drawn in proportion to their `importances`.
/// Layers with another `group` have other neurons.
Layer draw_neurons(std::span<const double> importances, Index neurons, Index most,
                   std::uint64_t seed, Index group);

/// Each row has room for the `neurons`, and then their inputs. On one thread.
void apply_neurons(const cpu::PackedLayer<float>& layer, View<float> rows, Index neurons);

}  // namespace randlearn::forecasting
