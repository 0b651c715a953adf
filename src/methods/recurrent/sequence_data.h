#pragma once

#include <optional>

#include "features/reservoir/sweep.h"
#include "methods/recurrent/options.h"
#include "model/sequences/recurrence.h"
#include "randlearn/fit.h"

namespace randlearn {

/// Checked and encoded sequences or trees, with their targets: what every reservoir learns from.
class SequenceData {
 public:
  SequenceData(Context& context, const Dataset& data, ReservoirOptions given,
               std::vector<std::string>& warnings);

  /// More rows for a model whose encoder is settled. They may all lack a weight.
  SequenceData(const Dataset& data, ReservoirOptions given, const ModelParts& model,
               const TargetCode& code);

  [[nodiscard]] const Groups& groups() const { return inputs->groups(); }
  [[nodiscard]] bool has_trees() const { return !groups().parents.empty(); }
  [[nodiscard]] double weight(Index row) const {
    return step_weights_.empty() ? 1 : step_weights_[row];
  }
  [[nodiscard]] bool weighted() const { return !step_weights_.empty(); }

  /// The target in the user's units, before the output activation is taken off.
  [[nodiscard]] double truth(Index row, Index output) const {
    return targets->task() == Task::regression ? target_table[output].number(row)
                                               : targets->value(row, output);
  }

  /// A reservoir of the options' kind, with no more than so many units unless they are the user's.
  [[nodiscard]] Blueprint draw(Index most_units = INT64_MAX) const;

  /// The drives of a row, with the true outputs fed back.
  void read(Index row, bool starts_sequence, double* drives) const;

  /// For a sweep. In `training`, it adds the state noise.
  [[nodiscard]] Sweep::Feed feed(const Reservoir& reservoir, bool training) const;

  ReservoirOptions options;
  bool per_step = true;
  Table target_table;  ///< A row for each step, or else for each sequence.
  RowSet rows;         ///< Of the targets.
  std::optional<Targets> targets;
  Encoder encoder;
  std::optional<StepInputs> inputs;
  Recurrence recurrence;  ///< All but the reservoir and the overlap.

  // For rows that come after others.
  Index first_row = 0;             ///< Among all. A step's noise depends on it.
  std::vector<double> fed_before;  ///< The first row's feedback, if its sequence goes on.

 private:
  Table pair_up(const Table& steps, const Dataset& data);
  void spread_weights();
  void code_feedback(ThreadPool& pool);
  [[nodiscard]] Table inverted_targets() const;

  std::vector<double> step_weights_;
};

}  // namespace randlearn
