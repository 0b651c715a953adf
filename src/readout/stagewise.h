// Readouts that are solved one stage at a time, each on what those before it have left.
#pragma once

#include "features/draw_stage.h"
#include "loss/packed_rows.h"
#include "readout/leaf_values.h"

namespace randlearn {

/// The sums of some rows as stages are added, and how the loss pulls at them.
class StageSums {
 public:
  /// Their count is a multiple of `kStageLanes`.
  explicit StageSums(PackedRows rows);

  [[nodiscard]] In<float> sums() const { return sums_; }

  /// As `StageDrawer::draw` takes them. They last until the next call.
  In<float> pull(const Loss& loss);

  /// After `pull`: solves for the values of a stage's leaves, and adds them to the sums.
  void add(const Stage& stage, const std::uint8_t* leaves, const LeafRules& rules);

  /// outputs × the leaves of all stages so far
  [[nodiscard]] Matrix values() const;

 private:
  PackedRows rows_;
  Array<float> sums_;
  Array<float> pulls_;
  std::vector<std::vector<float>> values_;
};

struct StagewiseRules {
  StageShape shape;  ///< With its penalty and its least curvature in those of a usual row.
  double rate = 0.1;
};

/// A fold learns from the first `count` rows, except the `held` ones from `first_held` on.
struct StagewiseRows {
  const BinnedRows& binned;
  const Responses& responses;
  std::span<const double> constant;  ///< The loss's own, from which the sums start.
  Index count;
  Index first_held;
  Index held;
};

/// The stages of one fold. What its rows refer to must outlive it.
class StagewiseFit {
 public:
  StagewiseFit(const StagewiseRows& rows, LossPtr loss, const StagewiseRules& rules, Stream stream);

  /// Draws and solves up to so many more.
  void advance(Index stages);

  /// About how long `finish` would take for all of them.
  [[nodiscard]] double solving_seconds() const { return solving_seconds_; }

  /// A point at which the fit may be ended later.
  struct Mark {
    Index stages = 0;
    Array<float> sums;  ///< Of the held rows, as `PackedRows` takes them.
  };

  [[nodiscard]] Mark mark() const;

  /// The held rows' objective there, under the width that the latest errors call for.
  [[nodiscard]] double loss_of(const Mark& mark) const {
    return held_.objective(*loss_, mark.sums);
  }

  /// rows × outputs: their sums there, without their offsets.
  [[nodiscard]] Array<float> held_out(const Mark& mark) const;

  /// The stages up to there, and the values of their leaves, which are solved again with the held
  /// rows. The intercepts are the constant.
  [[nodiscard]] std::pair<RowMapPtr, Matrix> finish(const Mark& mark) const;

 private:
  [[nodiscard]] PackedRows packed(Index skipped) const;
  [[nodiscard]] LeafRules sum_rules() const;
  void settle_width();

  StagewiseRows rows_;
  PackedRows held_;
  LossPtr loss_;
  StageSums sums_;
  StagewiseRules rules_;
  std::optional<StageDrawer> drawer_;
  std::vector<Stage> stages_;
  std::vector<LossPtr> losses_;  // of each stage
  double solving_seconds_ = 0;
};

}  // namespace randlearn
