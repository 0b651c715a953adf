#pragma once

#include <vector>

#include "data/training.h"
#include "features/feature_map.h"
#include "random/stream.h"
#include "readout/loss_folds.h"

namespace randlearn {

/// Consecutive rows of a `Sample`.
struct Stretch {
  Index first = 0;
  Index count = 0;
};

/// Some rows of a `Sample`, side by side.
struct Batch {
  Array<float> inputs;
  Array<float> targets;
  std::vector<float> weights;
  Responses responses = {};  ///< If the sample `reweights`.
};

/// The training rows, encoded and in random order, with the held-out rows of each fold first. So
/// any leading part of it is a fair sample that holds all those.
class Sample {
 public:
  /// `groups` is one column or none. With `in_time`, the last rows are held out.
  Sample(const Training& training, const Table& groups, bool in_time, Index folds,
         std::uint64_t seed, LossPtr loss, bool ridges);

  static constexpr Index kParts = 6;  ///< A fold holds out one of so many.

  [[nodiscard]] Index rows() const { return order_.count; }
  [[nodiscard]] Index inputs() const { return inputs_.cols; }
  [[nodiscard]] Index outputs() const { return targets_.cols; }
  [[nodiscard]] const std::vector<Stretch>& folds() const { return folds_; }
  [[nodiscard]] Index held_out() const { return folds_.back().first + folds_.back().count; }

  /// With so few rows, each may be the only evidence of its kind, as in the four corners of XOR.
  [[nodiscard]] bool too_few() const { return rows() < 8; }

  /// Whether the rows have neither groups nor an order in time.
  [[nodiscard]] bool independent() const { return independent_; }

  /// The positions of the held-out rows among the training's.
  [[nodiscard]] std::vector<Index> held_out_positions() const;

  /// The leading rows that a step of so many uses, with the held-out ones.
  [[nodiscard]] Index end_of(Index rows) const;

  /// Encodes the rows that a step of so many uses. No step may be running.
  void reach(ThreadPool& pool, Index rows);

  /// For a step of so many rows: the map's problem as a fold divides it, and some rows to learn
  /// from.
  [[nodiscard]] ProblemFold problem(RowMapPtr map, Index fold, Index rows) const;
  [[nodiscard]] Batch batch(Index fold, Index rows, Index most) const;

  [[nodiscard]] In<float> x() const { return inputs_; }
  [[nodiscard]] In<float> y() const { return targets_; }  ///< Standardised.

  /// What the model as a whole minimises.
  [[nodiscard]] const LossPtr& loss() const { return loss_; }
  [[nodiscard]] const Responses& responses() const { return responses_; }
  [[nodiscard]] const std::vector<double>& constant() const { return constant_; }

  /// Whether readouts of neurons minimise that loss, and are no ridges.
  [[nodiscard]] bool reweights() const { return !ridges_; }

  [[nodiscard]] const Directions& directions() const { return training_.table.directions(); }

  /// The range of each standardised target.
  [[nodiscard]] const Censoring& range() const { return range_; }
  [[nodiscard]] const Censoring& censoring() const { return censoring_; }

 private:
  [[nodiscard]] std::vector<Stretch> learning(Index fold, Index rows) const;
  void measure_targets();

  const Training& training_;
  bool independent_;
  std::vector<Index> positions_;
  RowSet order_;
  std::vector<Stretch> folds_;
  Index reached_ = 0;
  Array<float> inputs_;
  Array<float> targets_;
  std::vector<float> weights_;
  LossPtr loss_;
  bool ridges_;
  Responses responses_;
  std::vector<double> constant_;
  Censoring range_;
  Censoring censoring_;
};

}  // namespace randlearn
