#pragma once

#include "core/context.h"

namespace randlearn {

struct FitShape {
  Index rows = 0;
  Index inputs = 0;  ///< After encoding.
  Index outputs = 0;
};

/// Refuses a fit that would not fit in memory, and names the `n_neurons` that would. Otherwise it
/// cuts the context's cache to what the fit leaves free.
void require_fit_memory(Context& context, const Options& options, const FitShape& shape);

}  // namespace randlearn
