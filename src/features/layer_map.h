#pragma once

#include "features/feature_map.h"

namespace randlearn {

/// The hidden layer of an ELM.
RowMapPtr layer_map(Layer layer);

MapPtr read_layer_map(const MapSource& source);

}  // namespace randlearn
