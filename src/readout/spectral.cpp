#include "readout/spectral.h"

#include <cmath>

#include "readout/leave_one_out.h"
#include "readout/penalty_search.h"

namespace randlearn {
namespace {

// Each output's sum of squared residuals on the training rows.
template <class T>
std::vector<double> residual_squares(const Spectrum<T>& spectrum, double penalty) {
  std::vector<double> squares = spectrum.centre.target_squares;
  for (Index j = 0; j < std::ssize(spectrum.values); ++j) {
    const double value = spectrum.values[j];
    const double sum = value + penalty;
    if (sum == 0) continue;
    const double explained = (1 + penalty / sum) * (spectrum.dual ? value : 1) / sum;
    for (Index k = 0; k < std::ssize(squares); ++k)
      squares[k] -= explained * std::pow(spectrum.loads(k, j), 2);
  }
  return squares;
}

// Generalised cross-validation, up to a factor. It is no substitute for leave-one-out, but it needs
// no pass over the rows.
template <class T>
double generalised_error(const Spectrum<T>& spectrum, const Problem::Facts& facts, double penalty) {
  double freedom = static_cast<double>(facts.rows) - 1;
  for (const double value : spectrum.values) freedom -= value / (value + penalty);
  const std::vector<double> squares = residual_squares(spectrum, penalty);
  double sum = 0;
  for (Index k = 0; k < facts.outputs(); ++k) sum += facts.scales[k] * facts.scales[k] * squares[k];
  return sum / (freedom * freedom);
}

// Whether the error is still falling so fast at the least safe penalty that scoring is a waste.
template <class T>
bool plainly_needs_more(const Spectrum<T>& spectrum, const Problem::Facts& facts,
                        double least_safe) {
  if (spectrum.dual || least_safe <= 0) return false;
  return generalised_error(spectrum, facts, least_safe) <
         0.96 * generalised_error(spectrum, facts, 4 * least_safe);
}

}  // namespace

template <class T>
std::optional<Readout> solve_by_spectrum(const Spectrum<T>& spectrum, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const double smallest = spectrum.smallest;
  const double largest = *std::max_element(spectrum.values.begin(), spectrum.values.end());
  const double least_safe = attempt.least_headroom * spectrum.floor - smallest;
  // Below this the spectrum is rounding error, or the penalty changes nothing.
  const double lowest = smallest > 2 * spectrum.floor ? 1e-6 * smallest : spectrum.floor / 2;

  Readout readout{.single_precision = sizeof(T) == 4, .solver = spectrum.solver};
  if (attempt.penalty) {
    readout.penalty = *attempt.penalty;
    if (spectrum.squared && smallest + readout.penalty < spectrum.floor / 2)
      readout.penalty = lowest;
  } else {
    if (plainly_needs_more(spectrum, facts, least_safe)) return std::nullopt;
    const std::vector<double> grid = penalty_grid(lowest, 100 * std::max(largest, lowest));
    const BestPenalty best = best_penalty(grid, leave_one_out_sums(spectrum, facts.scales, grid));
    readout.penalty = best.penalty;
    readout.at_edge = best.at_edge;
    if (best.at_edge && best.penalty > grid[1]) {
      readout.warnings.emplace_back(
          "the best `alpha` is at the upper edge of its range: the model is no better than a "
          "constant");
    }
  }
  if (readout.penalty < least_safe) return std::nullopt;

  Matrix amounts = spectrum.loads;
  for (Index j = 0; j < amounts.cols(); ++j) {
    const double sum = spectrum.values[j] + readout.penalty;
    for (Index k = 0; k < amounts.rows(); ++k) amounts(k, j) = sum > 0 ? amounts(k, j) / sum : 0;
  }
  readout.coefficients = spectrum.to_coefficients(amounts);
  if (attempt.scored) {
    readout.loo = start_leave_one_out(facts, spectrum.dual ? Positions() : *attempt.scored);
    leave_one_out_rows(spectrum, readout.penalty, *readout.loo);
  }
  finish_readout(readout, facts, spectrum.centre, residual_squares(spectrum, readout.penalty),
                 {spectrum.floor, smallest + readout.penalty, spectrum.squared, spectrum.dual});
  return readout;
}

template std::optional<Readout> solve_by_spectrum(const Spectrum<float>&, const Attempt&);
template std::optional<Readout> solve_by_spectrum(const Spectrum<double>&, const Attempt&);

}  // namespace randlearn
