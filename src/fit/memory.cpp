#include "fit/memory.h"

#include <algorithm>

#include "core/fail.h"
#include "core/machine.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "methods/elm.h"

namespace randlearn {
namespace {

// The peak without the cache of features, which is optional. The counts of copies are measured.
double fit_bytes(const Options& options, const FitShape& shape, Index width) {
  const std::string_view method = word_option(options, "method");
  const auto neurons = static_cast<double>(width);
  const auto rows = static_cast<double>(shape.rows);
  const auto outputs = static_cast<double>(shape.outputs);
  const double weights = 8 * neurons * (4 * static_cast<double>(shape.inputs) + 4 * outputs + 8);
  if (method == "features") return weights;
  if (method == "auto") {  // the encoded rows, and two members at a time
    const double side = std::min(rows, 1500.0);
    const auto inputs = static_cast<double>(shape.inputs);
    return 4 * rows * (inputs + outputs + 8) + side * (70 * side + 40 * inputs);
  }
  const double features = std::min(
      neurons, static_cast<double>(integer_option(options, "sketch_size").value_or(width)));
  const double side = std::min(rows, features);
  const double value = word_option(options, "precision") == "float32" ? 4 : 8;
  const double wide = features >= rows ? 2 * rows * features : 0;
  const double sketch = features < neurons ? neurons * features : 0;
  return weights + value * (5.5 * side * side + wide + sketch) + 8 * rows * (4 + 2 * outputs);
}

}  // namespace

void require_fit_memory(Context& context, const Options& options, const FitShape& shape) {
  const Index neurons = neurons_of(options);
  const double needed = fit_bytes(options, shape, neurons);
  const double features = 8 * static_cast<double>(shape.rows) * static_cast<double>(neurons);
  Index& cache = context.capacity().cache_bytes;
  if (fits_in_memory(needed + std::min(features, static_cast<double>(cache)))) return;
  if (word_option(options, "method") == "auto")
    require_memory(needed, "the `method` auto", "use fewer rows or columns, or the `method` elm");
  const double free = free_memory();
  if (needed <= free) {
    if (!context.on_gpu()) cache = std::min(cache, static_cast<Index>((free - needed) / 2));
    return;
  }
  Index fitting = neurons;
  while (fitting > 0 && fit_bytes(options, shape, fitting) > 0.8 * free) fitting = fitting * 9 / 10;
  for (Index unit = 10; 10 * unit <= fitting; unit *= 10) fitting -= fitting % unit;
  std::string way_out = fitting > 0 ? fmt::format("an `n_neurons` of {} would fit", fitting)
                                    : std::string("use fewer rows");
  const Index small = std::min<Index>(fitting, 1000);
  if (word_option(options, "method") == "elm" && small > 0 && !has_option(options, "sketch_size") &&
      fit_bytes(Options(options).set("sketch_size", small), shape, neurons) < 0.8 * free)
    way_out += fmt::format(", and so would a `sketch_size` of {}", small);
  fail<UsageError>(
      "a fit of {} neurons to {} rows needs about {} of memory, but only {} is free; {}", neurons,
      shape.rows, memory_text(needed), memory_text(free), way_out);
}

}  // namespace randlearn
