#pragma once

#include "core/context.h"

namespace randlearn {

struct FitShape {
  Index rows = 0;
  Index inputs = 0;  ///< After encoding.
  Index outputs = 0;
};

struct ReadoutShape {
  Index neurons = 0;
  std::optional<Index> sketch_size = {};
  bool single_precision = false;
  bool may_sketch = false;  ///< Whether a sketch is a way out.
};

/// Refuses a fit that would not fit in memory, and names the `n_neurons` that would. Otherwise it
/// does as the next.
void require_fit_memory(Context& context, const FitShape& shape, const ReadoutShape& readout);

/// Cuts the context's cache to what a fit of so many bytes leaves free.
void cut_cache(Context& context, double needed);

}  // namespace randlearn
