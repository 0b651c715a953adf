#pragma once

// The last steps of every fit.

#include "data/targets.h"
#include "methods/elm.h"
#include "model/model_state.h"
#include "readout/readout.h"

namespace randlearn {

/// The task, the targets' names, the labels and the options.
void describe(ModelInfo& info, const Table& table, const Targets& targets, const Options& options);

/// Takes the readout into the model, and back to the targets' units.
void adopt_readout(ModelParts& parts, const TargetCode& targets, Readout readout);

/// The same for a whole network, with its report and its probabilities or intervals.
void adopt_network(ModelParts& parts, const Training& training, const Options& options,
                   Network network);

}  // namespace randlearn
