#pragma once

#include "methods/recurrent/sequence_data.h"
#include "readout/ridge.h"

namespace randlearn {

/// The ridge, pruned or compressive readout that the options describe. `alpha` is in the user's
/// units; with none, leave-one-out chooses it.
Readout fit_state_readout(Context& context, const Problem& problem, const SequenceData& data,
                          std::optional<double> alpha, double mean_weight);

}  // namespace randlearn
