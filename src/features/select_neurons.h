#pragma once

#include <vector>

#include "backend/layer.h"

namespace randlearn {

/// The kind of each neuron.
std::vector<Activation> activations_of(const Layer& layer);

/// The layer of just these neurons, in this order. Long runs of one kind compute fastest.
Layer select_neurons(const Layer& layer, const std::vector<Index>& neurons);

/// The same, with each kind gathered where it first comes.
Layer select_by_kind(const Layer& layer, std::vector<Index> neurons);

/// The neurons of all, in order. They must have the same inputs.
Layer join_layers(const std::vector<const Layer*>& layers);

}  // namespace randlearn
