#pragma once

#include "models/elm.h"

namespace randlearn {

/// EM-ELM (Feng and others) and EEM-ELM (Lan and others). `start`, if not null, has the neurons of
/// an earlier fit, which all stay.
Network fit_growing(Context& context, const Training& training, const Options& options,
                    const Layer* start, FitReport& report);

}  // namespace randlearn
