#pragma once

#include "models/elm.h"
#include "randlearn/model.h"

namespace randlearn {

/// Fits the members and weighs them. A weighted sum of ELMs on one encoder is itself an ELM, with
/// their neurons side by side, and that is the result. `report` gets the lists of members.
Network fit_ensemble(Context& context, const Training& training, const Options& options,
                     FitReport& report);

}  // namespace randlearn
