#pragma once

#include "features/feature_map.h"

namespace randlearn {

using MapReader = MapPtr (*)(const MapSource& source);

/// One more kind that model files may hold. No other thread may be inside the library.
void add_map_kind(const std::string& kind, MapReader read);

/// The map with its kind.
void write_map(Safetensors& file, const std::string& prefix, const FeatureMap& map);
MapPtr read_map(const MapSource& source);

}  // namespace randlearn
