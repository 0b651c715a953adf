#pragma once

#include "features/feature_map.h"

namespace randlearn {

struct DrawnConvolutions {
  RowMapPtr map;
  Array<float> features;  ///< Of all the cases, if they are few enough to keep. Otherwise empty.
};

/// A map of so many features. Their biases and scales come from these cases, or from some of them.
DrawnConvolutions draw_convolutions(ThreadPool& pool, const EncodedTable& table,
                                    const RowSet& cases, Index count, std::uint64_t seed);

}  // namespace randlearn
