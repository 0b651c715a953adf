#pragma once

#include "backend/cpu/lines.h"
#include "backend/wiring.h"

namespace randlearn::cpu {

/// One stage of a wiring, laid out for the SIMD kernel. Units come in slices, whose links are
/// padded with zeros to one length and interleaved.
template <class T>
struct PackedStage {
  static constexpr Index kSlice = 8;

  PackedStage(const Wiring& wiring, const Wiring::Stage& stage, Index start);

  Index first;  ///< Among the nodes.
  Index count;
  T leak;
  bool gate;
  std::vector<T> biases;
  std::vector<Index> depths;         ///< The links of a unit in each slice.
  std::vector<std::uint32_t> lines;  ///< Each link's node, times `kLineLanes`.
  std::vector<T> weights;
};

/// One step of a stage, without allocating. `nodes` has a row for each node, and a column for each
/// of 1 or `kLineLanes` independent runs, whose bits are the same either way. `sums` is scratch as
/// large as `nodes`, and both must be aligned and have 16 rows to spare.
template <class T>
void advance_stage(const PackedStage<T>& stage, View<T> nodes, T* sums);

}  // namespace randlearn::cpu
