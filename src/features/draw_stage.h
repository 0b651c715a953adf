#pragma once

#include "backend/cpu/histogram_kernel.h"
#include "features/stages.h"
#include "random/stream.h"

namespace randlearn {

struct StageShape {
  Index leaves = 32;    ///< At most.
  Index usable = 0;     ///< Only so many of the first variables are ever cut.
  Index variables = 8;  ///< That one stage may cut.
  double share = 0.6;   ///< Of the rows that it sees, at most.
  /// In the units of the curvatures: what is added to a leaf's, and the least that it may have.
  double penalty = 5;
  double least = 2;
};

/// Draws one stage after another. Each sees random rows, of which those that are badly fitted are
/// likelier, and random variables, of which those that have served well are likelier. Its cuts are
/// the best of 63 random ones for each of those variables.
class StageDrawer {
 public:
  /// On the first `rows` of the `binned` ones, a multiple of `kStageLanes`. They must outlive it.
  StageDrawer(const BinnedRows& binned, Index rows, Index outputs, const StageShape& shape,
              Stream stream);

  /// `pulls` has a row for each output, as from `weigh_pulls`. The stage may have no cut.
  Stage draw(In<float> pulls);

  /// Each row's leaf in that stage.
  [[nodiscard]] const std::uint8_t* leaves() const { return leaves_.data(); }

 private:
  Index pick_rows(In<float> pulls);
  void pick_variables();
  void examine(Index leaf);
  Cut make_cut(Index leaf, Index fresh, bool is_last);

  const BinnedRows& binned_;
  StageShape shape_;
  Stream stream_;
  Index rows_;
  std::vector<float> uniforms_;
  cpu::Picked last_;
  std::vector<double> merits_;         // what the cuts across each variable have lately gained
  std::vector<std::uint16_t> usable_;  // the variables that vary, with the picked ones first

  // For each place in the quads.
  std::vector<cpu::Coarsening> coarse_;
  std::vector<float> directions_;

  Array<std::uint8_t> quads_;
  Array<float> signals_;
  std::vector<std::uint8_t> leaves_;
  std::vector<std::int32_t> listed_;
  Array<float> histograms_;
  std::vector<std::pair<float*, cpu::BestCut>> open_;  // each leaf's histogram and best cut
};

}  // namespace randlearn
