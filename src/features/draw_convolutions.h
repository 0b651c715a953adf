#pragma once

#include "features/feature_map.h"

namespace randlearn {

/// A map of so many features. Their biases and scales come from some of these cases.
RowMapPtr draw_convolutions(ThreadPool& pool, const EncodedTable& table, const RowSet& cases,
                            Index count, std::uint64_t seed);

}  // namespace randlearn
