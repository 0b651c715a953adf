#pragma once

#include <memory>

#include "data/effects/linear_term.h"
#include "data/effects/term.h"

namespace randlearn::effects {

/// Fits a sum of terms to the aims, each in turn to what the others leave.
class Backfit {
 public:
  /// The `table` has the ordinary inputs.
  Backfit(Context& context, const EncodedTable& table, const Parts& parts,
          std::vector<LaneVector> aims);

  [[nodiscard]] Index outputs() const { return std::ssize(residuals_); }

  void refit_linear();

  /// Fits the term without adding it. Returns what it gains on the left-out rows, in units of one
  /// row's squared error, which is about the square of a test statistic.
  double weigh(ThreadPool& pool, Term& term) const;

  /// Fits the term, and keeps it in the sum if it gains at least so much. Otherwise it is reset.
  void refit(std::unique_ptr<Term>& term, double least);

 private:
  void measure_noise();

  Context& context_;
  const Parts& parts_;
  std::vector<LaneVector> residuals_;
  LinearTerm linear_;
  double noise_ = 0;
};

}  // namespace randlearn::effects
