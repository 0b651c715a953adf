#pragma once

// Rounding hides the directions of the features whose eigenvalues lie below its floor, and a solver
// cannot tell what it has lost there. A small fit in higher precision looks first.

#include "readout/spectrum.h"

namespace randlearn {

/// Some of a problem's rows and features, in float64 on the host.
class PilotRows {
 public:
  /// About `width` features, and rows to suit, from the first `at_hand`.
  PilotRows(Context& context, const Problem& problem, Index at_hand, Index width);

 private:
  friend class Pilot;

  Array<double> rows_;  // [features | weight | targets], with the features in random order
  std::vector<double> scales_;
  Index width_;
  Index all_features_;
};

/// A fit to those rows, which stands for one to `rows` rows with all features. Its arguments and
/// results are in the units of that larger fit.
class Pilot {
 public:
  /// With at most `width` of the features. `by_factor` sees below the floor of a Gram matrix.
  Pilot(Context& context, const PilotRows& sample, Index rows, Index width, bool by_factor);

  /// With all the rows and features of a sample, which it does not copy.
  Pilot(Context& context, const Problem& sample, Index rows);

  /// Of the Gram matrix. A narrower pilot overrates the smallest eigenvalue.
  [[nodiscard]] double norm() const;
  [[nodiscard]] double smallest() const;

  /// Whether, beyond doubt, a penalty below `least` would lower the error by more than the share
  /// `tolerance`. Only those from `lowest` up are tried.
  [[nodiscard]] bool gains_below(double least, double tolerance, double lowest = 0) const;

  /// The share of the error that noise in the features would make up, if it added `noise` to the
  /// sum of squares of each.
  [[nodiscard]] double noise_share(double noise) const;

 private:
  void fit(Backend<double>& backend, const Problem& problem, Index rows, bool by_factor);

  // These take the pilot's own penalties.
  [[nodiscard]] std::vector<double> fitted_shares(double penalty) const;
  [[nodiscard]] double residual(double penalty) const;
  [[nodiscard]] double error(double penalty) const;
  [[nodiscard]] double best_from(double least) const;

  std::optional<SpectralValues> spectrum_;  // nothing if the features overflow
  Problem::Facts facts_;
  double row_share_ = 1;
  double feature_share_ = 1;
  double variance_ = 0;  // of what no penalty explains
};

/// Whether float32 features give the readout's predictions for some of the rows `at_hand`, to
/// within 1e-5 of the targets' spread and 1% of the residuals. They do not square the condition
/// number, so they often serve where float32 sums do not.
bool float32_predicts(Context& context, const Problem& problem, Index at_hand,
                      const Readout& readout);

}  // namespace randlearn
