#pragma once

#include "methods/elm.h"

namespace randlearn {

/// The `stop` option, with auto resolved.
std::string_view stop_rule(const Options& options);

/// EM-ELM (Feng and others) and EEM-ELM (Lan and others). `start`, if not null, has the neurons of
/// an earlier fit, which all stay.
Network fit_growing(Context& context, const Training& training, const Options& options,
                    const Layer* start, FitReport& report);

}  // namespace randlearn
