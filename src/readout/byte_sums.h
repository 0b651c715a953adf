#pragma once

// Sums of features that are rounded to 255 levels. They are whole numbers, and so do not depend on
// the threads, the blocks or the workers. The model predicts with the features as they are. To
// those, the rounding is noise that acts as a penalty.

#include "readout/readout.h"

namespace randlearn {

/// The product of the problem's design with itself, with the features in steps of their grids, as
/// `Backend::accumulate_bytes` gives it. `design` is that of the `positions`.
void sum_bytes(const Problem& problem, const Positions& positions, Design<float>& design,
               View<double> sums, bool add);

/// From such sums, on the host, to those of the design's own columns.
void leave_grid(const Problem::Facts& facts, View<double> sums);

/// A problem with its features as the bytes have them, so that its leave-one-out error follows from
/// their sums. It has no design in float64.
class RoundedProblem final : public Problem {
 public:
  /// `unit` is the weight that was 1 in the sums.
  explicit RoundedProblem(const Problem& source, double unit = 1)
      : Problem(source.facts()), source_(source), unit_(unit) {}

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override;

  /// What the rounding adds to a feature's sum of squares, as the rows `at_hand` show it.
  double noise(Context& context, Index at_hand) const;

  /// Both are shares of the squared residuals with the rounded features.
  struct Effect {
    double change;  ///< The squared changes of the predictions without the rounding.
    double loss;    ///< What those add to the squared residuals. Below 0 if the rounding is noise.
  };

  /// On so many of the rows `at_hand`.
  Effect effect(Context& context, Index at_hand, Index count, const Readout& readout) const;

  /// Adds those changes to the readout's left-out residuals.
  void unround_residuals(Context& context, Readout& readout) const;

 private:
  const Problem& source_;
  double unit_;
};

}  // namespace randlearn
