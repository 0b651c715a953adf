#pragma once

#include "methods/recurrent/validation.h"
#include "model/model_state.h"
#include "model/score.h"
#include "readout/readout.h"

namespace randlearn {

/// A model of one of the reservoir methods. The steps must be in order; see `oldest_first`.
ModelParts fit_reservoir(Context& context, const Dataset& data, const Options& options);

/// Its two kinds. Each sets the recurrence, the sharpness and its own part of the report.
Readout fit_steps(Context& context, const SequenceData& data, ModelParts& parts);
Readout fit_pooled(Context& context, const SequenceData& data, ModelParts& parts);

/// Puts the score of held-out rows in the report, and fits a classifier's sharpness to them.
Score assess(const SequenceData& data, HeldOut held, ModelParts& parts);

}  // namespace randlearn
