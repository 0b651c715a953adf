#pragma once

// Sums of features that are rounded to 255 levels. They are whole numbers, and so do not depend on
// the threads, the blocks or the workers. Only the sums are rounded: rows are scored, and the model
// predicts, with the features as they are. To those, the rounding is noise that acts as a penalty.

#include "readout/readout.h"

namespace randlearn {

/// The product of the problem's design with itself, with the features in steps of their grids, as
/// `Backend::accumulate_bytes` gives it. `all` is the design of all rows.
void sum_bytes(const Problem& problem, Design<float>& all, View<double> sums, bool add);

/// From such sums, on the host, to those of the design's own columns.
void leave_grid(const Problem::Facts& facts, View<double> sums);

/// What the rounding does to a problem, as some of its rows show it.
class ByteNoise {
 public:
  /// The first `at_hand` rows can be computed. `unit` is the weight that was 1 in the sums.
  ByteNoise(Context& context, const Problem& problem, Index at_hand, double unit = 1);

  /// What it adds to a feature's sum of squares, on average.
  [[nodiscard]] double penalty() const { return penalty_; }

  /// The share of the squared error that a readout from the sums owes to the rounding.
  double harm(const Readout& readout) const;

  /// The sum of the scored rows' squared residuals over the same with rounded features.
  double unrounded_ratio(const Readout& readout) const;

 private:
  /// Sums over rows, in the user's units.
  struct Squares {
    double errors = 0;     ///< Of the features.
    double changes = 0;    ///< Of the predictions.
    double residuals = 0;  ///< With the features as they are.
    double rounded = 0;    ///< Residuals with the rounded ones.
  };

  Squares measure(const Positions& positions, const Readout& readout) const;

  std::unique_ptr<Backend<float>> backend_;
  const Problem& problem_;
  Index at_hand_;
  double unit_;
  double penalty_;
};

}  // namespace randlearn
