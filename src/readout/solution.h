#pragma once

// The steps that every solver ends with.

#include <limits>
#include <vector>

#include "readout/readout.h"
#include "readout/summary.h"

namespace randlearn {

/// What one solver is asked to do.
struct Attempt {
  const Problem& problem;
  std::optional<double> penalty;    ///< Nothing to tune it.
  std::optional<Positions> scored;  ///< Nothing to skip leave-one-out.
  double least_headroom;            ///< A solver gives up as soon as it sees that it has less.
};

/// 1 − leverage, kept above the rounding of that difference.
template <class T>
double slack_of(T leverage) {
  return std::max<double>(1 - static_cast<double>(leverage), std::numeric_limits<T>::epsilon());
}

/// Room for the leave-one-out results of those rows.
LeaveOneOut start_leave_one_out(const Problem::Facts& facts, const Positions& positions);

/// What is known of a solution's exposure to rounding.
struct Conditioning {
  double floor;     ///< See `gram_floor`.
  double smallest;  ///< The smallest eigenvalue, with the penalty.
  bool squared;     ///< Whether the solver went through a Gram matrix.
  bool dual;
};

/// Completes a readout that has its coefficients, penalty, precision and leave-one-out rows, whose
/// residuals are still weighted. `squares` has each output's sum of squared residuals.
void finish_readout(Readout& readout, const Problem::Facts& facts, const Centre& centre,
                    const std::vector<double>& squares, const Conditioning& conditioning);

}  // namespace randlearn
