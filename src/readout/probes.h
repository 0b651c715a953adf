#pragma once

// A row's leverage is the squared length of the whitened row, which costs as much as the row's part
// of the Gram matrix. A random projection gives it roughly for far less, and few rows need better.

#include <cstdint>
#include <span>

#include "readout/problem.h"

namespace randlearn {

/// For each feature. With fewer rows, most of them are sensitive.
inline constexpr Index kLeastRowsForProbes = 4;

/// Rows of random signs. The sum of a vector's squared products with them is its squared length,
/// give or take a fifth.
Matrix draw_probes(Index size, std::uint64_t seed);

/// The rows whose rough leverage is high, or whose squared residual is so large that it alone moves
/// the total.
Positions sensitive_rows(std::span<const double> leverages, std::span<const double> squares);

/// Gives those rows their `exact` leverages. The others are the ones that came out low, so they are
/// scaled to keep the total.
void correct_leverages(std::span<double> leverages, const Positions& sensitive,
                       std::span<const double> exact);

}  // namespace randlearn
