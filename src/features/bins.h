#pragma once

#include "backend/cpu/stage_kernel.h"
#include "features/variables.h"

namespace randlearn {

/// The values that part a variable's bins, rising. A value that equals one lies below it.
using Edges = std::vector<float>;

/// So that a bin and the offset of a coarse one fit in a byte.
inline constexpr Index kMostEdges = 252;

/// Turns encoded rows into a byte for each variable: the number of its bin.
class Binning {
 public:
  static constexpr Index kTile = 6 * cpu::kStageLanes;

  Binning(Variables variables, std::vector<Edges> edges);

  /// With edges that suit these rows, which are in random order.
  static Binning fit(ThreadPool& pool, Variables variables, In<float> x);

  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] const std::vector<Edges>& edges() const { return edges_; }
  [[nodiscard]] Index width() const { return variables_.width(); }
  [[nodiscard]] Index scratch_size() const { return kTile * (width() + 1); }

  /// `bins` has a row for each variable, and room for whole `kStageLanes`. Those of a variable
  /// without edges are not written.
  void apply(In<float> x, View<std::uint8_t> bins, std::span<float> scratch) const;

 private:
  Variables variables_;
  std::vector<Edges> edges_;
  std::vector<Edges> padded_;  // for `find_bins`
};

/// Rows with their bins, on which any number of stages can be drawn.
struct BinnedRows {
  BinnedRows(ThreadPool& pool, Variables variables, In<float> x, const Directions& inputs);

  Binning binning;
  Array<std::uint8_t> bins;
  Directions directions;  ///< Of the variables.
};

}  // namespace randlearn
