#pragma once

#include "data/effects/parts.h"
#include "data/targets.h"
#include "loss/loss.h"

namespace randlearn::effects {

/// Multiplies each row's weight by its exposure, which is what its rate is worth.
RowSet by_exposure(RowSet rows, const Targets& targets);

/// What effects are fitted to by least squares, whatever the loss: for each output a number for
/// each row, of about unit size, and the same in all lanes.
std::vector<LaneVector> aims_of(const Parts& parts, const Targets& targets, const Loss& loss,
                                std::uint64_t seed);

}  // namespace randlearn::effects
