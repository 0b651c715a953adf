#include "fit/memory.h"

#include <algorithm>

#include "core/fail.h"
#include "core/machine.h"

namespace randlearn {
namespace {

// The peak without the cache of features, which is optional. The counts of copies are measured.
double fit_bytes(const FitShape& shape, const ReadoutShape& readout) {
  const auto neurons = static_cast<double>(readout.neurons);
  const auto rows = static_cast<double>(shape.rows);
  const auto outputs = static_cast<double>(shape.outputs);
  const double weights = 8 * neurons * (4 * static_cast<double>(shape.inputs) + 4 * outputs + 8);
  if (shape.outputs == 0) return weights;
  const double features =
      std::min(neurons, static_cast<double>(readout.sketch_size.value_or(readout.neurons)));
  const double side = std::min(rows, features);
  const double value = readout.single_precision ? 4 : 8;
  const double wide = features >= rows ? 2 * rows * features : 0;
  const double sketch = features < neurons ? neurons * features : 0;
  return weights + value * (5.5 * side * side + wide + sketch) + 8 * rows * (4 + 2 * outputs);
}

}  // namespace

void cut_cache(Context& context, double needed) {
  Index& cache = context.capacity().cache_bytes;
  if (!context.on_gpu() && !fits_in_memory(needed + static_cast<double>(cache)))
    cache = std::clamp<Index>(static_cast<Index>((free_memory() - needed) / 2), 0, cache);
}

void require_fit_memory(Context& context, const FitShape& shape, const ReadoutShape& readout) {
  const double needed = fit_bytes(shape, readout);
  const double features =
      8 * static_cast<double>(shape.rows) * static_cast<double>(readout.neurons);
  if (fits_in_memory(needed + features)) return;
  const double free = free_memory();
  if (needed <= free) return cut_cache(context, needed);

  ReadoutShape less = readout;
  Index& fitting = less.neurons;
  while (fitting > 0 && fit_bytes(shape, less) > 0.8 * free) fitting = fitting * 9 / 10;
  for (Index unit = 10; 10 * unit <= fitting; unit *= 10) fitting -= fitting % unit;
  std::string way_out = fitting > 0 ? fmt::format("an `n_neurons` of {} would fit", fitting)
                                    : std::string("use fewer rows");
  const Index small = std::min<Index>(fitting, 1000);
  if (readout.may_sketch && small > 0 &&
      fit_bytes(shape, {readout.neurons, small, readout.single_precision}) < 0.8 * free)
    way_out += fmt::format(", and so would a `sketch_size` of {}", small);
  fail<UsageError>(
      "a fit of {} neurons to {} rows needs about {} of memory, but only {} is free; {}",
      readout.neurons, shape.rows, memory_text(needed), memory_text(free), way_out);
}

}  // namespace randlearn
