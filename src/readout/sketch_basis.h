#pragma once

#include <cstdint>

#include "random/sketch.h"
#include "readout/problem.h"

namespace randlearn {

struct SketchSettings {
  SketchKind kind = SketchKind::gaussian;
  Index oversampling = 0;
  Index power_iterations = 0;
  std::uint64_t seed = 0;
};

/// The `size` leading right singular vectors of the centred features H, one in each row, by the
/// randomized SVD of Halko, Martinsson and Tropp. It takes one pass over the rows, and one more for
/// each power iteration, each of 4 · rows · features · size operations at most. Empty if the
/// features overflow.
template <class T>
Array<double> sketch_basis(Backend<T>& backend, const Problem& problem, Index size,
                           const SketchSettings& settings);

}  // namespace randlearn
