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
  std::optional<double> penalty = {};    ///< Nothing to tune it.
  std::optional<Positions> scored = {};  ///< Nothing to skip leave-one-out.
  double least_headroom = 0;             ///< A solver gives up as soon as it sees that it has less.
  /// If set, a solver may estimate the leverages that matter little.
  std::optional<std::uint64_t> probe_seed = {};
  const Totals* totals = nullptr;  ///< If the problem has only a sample of its rows.
  /// The share of the error that a tuned penalty may give up to keep the headroom.
  double tolerance = 0;
  /// If not 0, the sums are of bytes, whose rounding adds this to any penalty.
  double noise = 0;

  /// It keeps costly blocks if they are all to be scored.
  template <class T>
  [[nodiscard]] DesignPtr<T> design_of_all(Backend<T>& backend) const {
    DesignPtr<T> design = problem.design(backend, {});
    if (problem.facts().costly && scored && scored->empty()) design->keep_blocks();
    return design;
  }

  /// `all` is that design.
  template <class T>
  [[nodiscard]] Summary summary(Design<T>& all) const {
    if (totals != nullptr) return {*totals, problem.facts()};
    if constexpr (sizeof(T) == 4) {
      if (noise > 0) return {problem, {}, all};
    }
    return Summary(all);
  }

  /// As `gram_floor`, for that summary. Sums of bytes are exact.
  template <class T>
  [[nodiscard]] double floor(double norm) const {
    return (noise > 0 ? gram_floor<double> : gram_floor<T>)(problem.facts(), norm);
  }

  [[nodiscard]] bool scores_elsewhere() const { return totals != nullptr && totals->score_all; }
};

/// Room for the leave-one-out results of those rows.
LeaveOneOut start_leave_one_out(const Problem::Facts& facts, const Positions& positions);

/// Brings the results of a block of rows from the back end into `loo`.
template <class T>
void record_rows(Backend<T>& backend, In<T> residuals, In<T> leverages, bool dual, Index first,
                 LeaveOneOut& loo) {
  convert(backend.template download<T>(residuals),
          view_of(loo.residuals).row_range(first, residuals.rows));
  const Array<T> host = backend.template download<T>(leverages);
  for (Index i = 0; i < host.rows; ++i) loo.slack[first + i] = slack_of(host(i, 0), dual);
}

/// The weighted residuals of a finished readout for some rows, computed in `T`.
template <class T>
Matrix residuals_of(Context& context, const Problem& problem, const Positions& rows,
                    const Readout& readout);

/// What is known of a solution's exposure to rounding.
struct Conditioning {
  double floor;     ///< See `gram_floor`.
  double smallest;  ///< The smallest eigenvalue, with the penalty.
  bool squared;     ///< Whether the solver went through a Gram matrix.
  bool dual;
};

/// The sum of `squares`, one for each standardised output, in the user's units.
double in_user_units(const Problem::Facts& facts, const std::vector<double>& squares);

/// The sum of the outputs' squared residuals in the user's units, or 0 if rounding hides it.
double known_error(const Problem::Facts& facts, const Centre& centre,
                   const std::vector<double>& squares, bool single_precision);

/// Completes a readout that has its coefficients, penalty, precision and leave-one-out rows, whose
/// residuals are still weighted. `squares` has each output's sum of squared residuals.
void finish_readout(Readout& readout, const Problem::Facts& facts, const Centre& centre,
                    const std::vector<double>& squares, const Conditioning& conditioning);

}  // namespace randlearn
