#pragma once

#include "methods/recurrent/families.h"
#include "methods/recurrent/step_problem.h"
#include "readout/readout.h"

namespace randlearn {

/// Steps to train on, and steps to judge by. Each piece begins where its sequence does.
struct Fold {
  std::vector<Piece> train;
  std::vector<Piece> held;
};

/// Of pieces that `whole_sequences` or an earlier split left to train on, holds out every fifth
/// family, or of fewer than five the end of each piece. Nothing is held if there are too few steps.
Fold split_steps(const SequenceData& data, const Families& families,
                 const std::vector<Piece>& pieces);

/// Outputs for steps or sequences that took no part in the fit, in the targets' units.
struct HeldOut {
  RowSet rows;
  Matrix outputs;
  Index run = 1;  ///< The errors of so many neighbouring rows go together.
};

bool has_weight(const SequenceData& data, const std::vector<Piece>& pieces);

/// Each sequence, after the washout.
std::vector<Piece> washed(std::vector<Piece> pieces, Index washout);

/// About so many rows: of a spread of the pieces, and of each the last.
std::vector<Piece> thinned(const std::vector<Piece>& pieces, Index most);

/// Without the early rows that a reservoir with this overlap forgets anyway.
std::vector<Piece> shortened(std::vector<Piece> pieces, Index overlap);

/// Readouts in the targets' units, one after another.
struct ReadoutStack {
  ReadoutStack(const std::vector<Readout>& readouts, const Targets& targets);

  Index count;
  Index outputs;
  Matrix coefficients;
  std::vector<double> intercepts;
};

/// How a model with feedback is judged: by running free from several held-out steps.
struct FreeRuns {
  Index horizon = 0;  ///< With 0, it is fed the true outputs instead.
  Index origins = 24;
  /// The loss of a run that starts at the row `origin`, if not its mean squared error. It is called
  /// on the caller's thread.
  std::function<double(Index origin, In<double> outputs)> loss = {};
};

struct Verdict {
  double error = HUGE_VAL;
  double alpha = 0;  ///< In the user's units.
  bool at_edge = false;
  Readout readout = {};  ///< Of the fold's training steps.
};

/// Fits readouts to a fold's training steps, and scores them on its held steps.
class Validator {
 public:
  Validator(Context& context, const SequenceData& data, Fold fold, FreeRuns runs);

  /// Ridge with `alpha`, or with the best of all penalties. `rough` saves time with fewer steps and
  /// penalties.
  Verdict judge(const Candidate& candidate, std::optional<double> alpha, bool rough);

  /// The readout that the options describe.
  Readout fit(const Candidate& candidate, double alpha);

  /// The settings with the lowest error.
  Settings tune(const Blueprint& blueprint);

  /// What a readout gives for the held steps, in free runs if it is judged by those.
  HeldOut outputs(const Candidate& candidate, const Readout& readout);

  [[nodiscard]] Index held_rows() const { return rows_of(fold_.held); }

 private:
  [[nodiscard]] StepProblem problem_of(const Candidate& candidate, bool rough) const;
  [[nodiscard]] double least_gain() const;
  [[nodiscard]] bool runs_free() const { return data_.recurrence.fed() > 0 && runs_.horizon > 0; }
  Verdict best_of(const Candidate& candidate, std::vector<Readout> readouts, double mean_weight,
                  bool rough);

  Context& context_;
  const SequenceData& data_;
  Fold fold_;
  FreeRuns runs_;
  bool needs_factor_ = false;  // whether Gram matrices have proved too coarse
};

/// For each readout, the mean loss of its free runs. Beyond its range, an output is held level.
std::vector<double> score_free_runs(Context& context, const SequenceData& data,
                                    const Recurrence& recurrence, const std::vector<Piece>& held,
                                    const ReadoutStack& readouts, const FreeRuns& runs);

}  // namespace randlearn
