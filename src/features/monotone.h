#pragma once

#include "backend/layer.h"
#include "data/directions.h"

namespace randlearn {

/// Changes the signs of each row of weights, so that its sum moves one way with all the monotone
/// inputs. A third of the rows that have other inputs too lose the monotone ones instead, since
/// features that are free in their sign must fit the rest.
void align_weights(Matrix& weights, const Directions& inputs);

/// Sets the weights of the monotone inputs to zero.
void free_weights(Matrix& weights, const Directions& inputs);

/// That of each neuron.
Directions directions_of(const Layer& layer, const Directions& inputs);

}  // namespace randlearn
