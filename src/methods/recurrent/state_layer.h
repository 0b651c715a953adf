#pragma once

#include "methods/recurrent/sequence_data.h"

namespace randlearn {

/// Adapts R2SP's static layer on the states to the steps of `pieces`; other blueprints stay as they
/// are. The context and the data must outlive the result.
///
/// Each unit's sum is standardised, so that the reservoir may be nearly linear. With a target at
/// every step, most units are also aimed at the directions in which it varies (docs/reservoirs.md).
Blueprint with_state_layer(Context& context, const SequenceData& data, std::vector<Piece> pieces,
                           Blueprint blueprint);

}  // namespace randlearn
