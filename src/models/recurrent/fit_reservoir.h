#pragma once

#include "models/model_state.h"
#include "models/recurrent/sequence_data.h"
#include "readout/readout.h"

namespace randlearn {

/// A model of one of the reservoir methods.
ModelParts fit_reservoir(Context& context, const Dataset& data, const Options& options);

/// Its two kinds. Each sets the recurrence, the sharpness and its own part of the report.
Readout fit_steps(Context& context, const SequenceData& data, ModelParts& parts);
Readout fit_pooled(Context& context, const SequenceData& data, ModelParts& parts);

/// For a classifier: fits the sharpness to the residuals of some rows, and returns their accuracy.
double calibrate(const SequenceData& data, const RowSet& rows, const LeaveOneOut& residuals,
                 ModelParts& parts);

}  // namespace randlearn
