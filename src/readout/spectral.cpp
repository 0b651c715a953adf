#include "readout/spectral.h"

#include <cmath>

#include "readout/leave_one_out.h"
#include "readout/penalty_search.h"

namespace randlearn {
namespace {

// With fewer, each row may be the only evidence of its kind, as in the four corners of XOR.
constexpr Index kFewRows = 8;

// Generalised cross-validation, up to a factor. It is no substitute for leave-one-out, but it needs
// no pass over the rows.
double generalised_error(const SpectralValues& spectrum, const Problem::Facts& facts,
                         double penalty) {
  double freedom = static_cast<double>(facts.rows) - 1;
  for (const double value : spectrum.values) freedom -= value / (value + penalty);
  const std::vector<double> squares = spectrum.residual_squares(penalty);
  double sum = 0;
  for (Index k = 0; k < facts.outputs(); ++k) sum += facts.scales[k] * facts.scales[k] * squares[k];
  return sum / (freedom * freedom);
}

// Whether the error is still falling so fast at the least safe penalty that scoring is a waste.
bool plainly_needs_more(const SpectralValues& spectrum, const Problem::Facts& facts,
                        double least_safe) {
  if (spectrum.dual || least_safe <= 0) return false;
  return generalised_error(spectrum, facts, least_safe) <
         0.96 * generalised_error(spectrum, facts, 4 * least_safe);
}

template <class T>
std::vector<double> errors_at(const Spectrum<T>& spectrum, const Attempt& attempt,
                              std::span<const double> penalties) {
  if (attempt.scores_elsewhere()) return attempt.totals->score_all(scoring_of(spectrum, penalties));
  const Problem::Facts& facts = attempt.problem.facts();
  if (!spectrum.dual && !attempt.scored->empty()) return estimated_sums(spectrum, facts, penalties);
  return leave_one_out_sums(spectrum, facts.scales, penalties);
}

}  // namespace

template <class T>
std::optional<Readout> solve_by_spectrum(const Spectrum<T>& spectrum, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const double smallest = spectrum.smallest;
  const double largest = *std::max_element(spectrum.values.begin(), spectrum.values.end());
  const double least_safe = attempt.least_headroom * spectrum.floor - smallest;
  const double lowest = spectrum.lowest_penalty();

  Readout readout{.single_precision = sizeof(T) == 4, .solver = spectrum.solver};
  std::optional<double> total;
  if (attempt.penalty) {
    readout.penalty = *attempt.penalty;
    if (spectrum.squared && smallest + readout.penalty < spectrum.floor / 2) {
      readout.penalty = lowest;
    }
  } else {
    if (plainly_needs_more(spectrum, facts, least_safe)) return std::nullopt;
    const std::vector<double> grid = penalty_grid(lowest, 100 * std::max(largest, lowest));
    const BestPenalty best = best_penalty(grid, errors_at(spectrum, attempt, grid));
    total = best.error;
    readout.penalty = best.penalty;
    readout.at_edge = best.at_edge;
    const bool learnt_nothing = best.at_edge && best.penalty > grid[1];
    if (learnt_nothing && spectrum.dual && facts.rows < kFewRows) {
      readout.penalty = std::max(1e-3 * largest, lowest);
      readout.warnings.emplace_back(
          "there are too few rows to tune `alpha`, so a small one was taken");
    } else if (learnt_nothing) {
      readout.warnings.emplace_back(kNothingLearnt);
    }
  }
  if (readout.penalty < least_safe) return std::nullopt;

  readout.coefficients = spectrum.to_coefficients(spectrum.amounts(readout.penalty));
  if (attempt.scored) {
    readout.loo = start_leave_one_out(facts, spectrum.dual ? Positions() : *attempt.scored);
    leave_one_out_rows(spectrum, readout.penalty, *readout.loo);
  }
  finish_readout(readout, facts, spectrum.centre, spectrum.residual_squares(readout.penalty),
                 {spectrum.floor, smallest + readout.penalty, spectrum.squared, spectrum.dual});
  if (attempt.scores_elsewhere() && readout.headroom >= attempt.least_headroom) {
    if (!total) total = errors_at(spectrum, attempt, {&readout.penalty, 1})[0];
    readout.loo->error = *total / static_cast<double>(facts.rows * facts.outputs());
  }
  return readout;
}

template std::optional<Readout> solve_by_spectrum(const Spectrum<float>&, const Attempt&);
template std::optional<Readout> solve_by_spectrum(const Spectrum<double>&, const Attempt&);

}  // namespace randlearn
