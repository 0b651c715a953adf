#pragma once

#include <span>

#include "core/array.h"
#include "core/context.h"
#include "data/directions.h"

namespace randlearn {

/// Minimises ½ xᵀ·A·x − bᵀ·x, for a positive definite A with this lower triangle, where each x
/// keeps to the sign of its direction: any for 0, and none for `kNeither`. It starts from the given
/// `x`.
///
/// The free unknowns are eliminated, and Lawson and Hanson's active-set method finds the others, at
/// O(their number²) for each that comes or goes.
void solve_signed(Context& context, In<double> lower, std::span<const double> b,
                  const Directions& directions, std::span<double> x);

}  // namespace randlearn
