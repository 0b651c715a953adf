#pragma once

#include <cstdint>

#include "core/array.h"

namespace randlearn {

/// Fills zeroed rows with binary ({0, 1}) or ternary ({−1, 0, 1}) weights, scaled to unit length.
/// A row depends on its index and the number of inputs, never on the number of rows.
///
/// With few inputs this is van Heeswijk and Miche's enumeration: all rows with one input, then all
/// with two, and so on. With many, that would never get past single inputs or even reach them all,
/// so the fan-ins take turns, and the inputs are dealt out like cards.
void draw_sparse_signs(View<double> weights, bool ternary, std::uint64_t seed, Index group);

}  // namespace randlearn
