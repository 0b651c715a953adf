#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/array.h"
#include "core/thread_pool.h"

namespace randlearn {

enum class SketchKind { gaussian, achlioptas, very_sparse, sparse_sign, fjlt, srht };

SketchKind sketch_kind(std::string_view name);

/// A random linear map from `inputs` to `outputs` dimensions that keeps squared lengths on average.
///
/// A Gaussian or Achlioptas sketch is the matrix `dense`. The others are S · W · D: D multiplies by
/// `signs`, W pads to `padded` and applies the Walsh-Hadamard matrix of ±1, and S is sparse.
/// Without signs, the sketch is S alone.
struct Sketch {
  struct Entry {
    std::int32_t input;
    double value;
  };

  Index inputs = 0;
  Index outputs = 0;
  Matrix dense;  ///< outputs × inputs
  std::vector<double> signs;
  Index padded = 0;
  std::vector<std::vector<Entry>> sparse;  ///< The rows of S.
};

/// `points`, the number of vectors to be mapped, sets the density of the FJLT.
Sketch draw_sketch(ThreadPool& pool, SketchKind kind, Index inputs, Index outputs, Index points,
                   std::uint64_t seed);

}  // namespace randlearn
