#pragma once

#include <string_view>

#include "features/reservoir/spectral.h"
#include "random/stream.h"

namespace randlearn {

/// Links from `count` different nodes among the `total` that start at `first`, with weights uniform
/// within ±`size`.
std::vector<Wiring::Link> draw_links(Stream& stream, Index first, Index total, Index count,
                                     double size);

enum class Topology { random, ring, orthogonal };

/// A matrix of spectral radius 1, with at most `links` entries in a row.
SparseSquare draw_topology(Topology topology, Index units, Index links, std::uint64_t seed,
                           Index layer);

void scale(SparseSquare& matrix, double factor);

}  // namespace randlearn
