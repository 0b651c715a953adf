#include "readout/spectral.h"

#include <limits>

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
  return in_user_units(facts, spectrum.residual_squares(penalty)) / (freedom * freedom);
}

// In the dual form, residuals and slacks both vanish with the penalty. Their ratio has a limit,
// which this penalty reaches to about eight digits.
double vanishing_penalty(const std::vector<double>& values) {
  double smallest = std::numeric_limits<double>::max();
  for (const double value : values) {
    if (value > 0) smallest = std::min(smallest, value);
  }
  return 1e-9 * smallest;
}

// The matrices that take a row of coordinates to its residuals, and its squares to its leverages
// (in the dual form, its slacks).
template <class T>
struct Maps {
  explicit Maps(const Scoring& scoring)
      : residuals(converted<T>(view_of(scoring.residuals))),
        leverages(converted<T>(view_of(scoring.leverages))) {}

  Maps(const SpectralValues& spectrum, std::span<const double> penalties) {
    const Index rank = spectrum.loads.cols();
    const Index outputs = spectrum.loads.rows();
    residuals = Array<T>::zeros(std::ssize(penalties) * outputs, rank + 1 + outputs);
    leverages = Array<T>::zeros(std::ssize(penalties), rank + 1);
    for (Index p = 0; p < std::ssize(penalties); ++p) {
      const auto write = spectrum.dual ? write_dual : write_primal;
      write(spectrum, penalties[p], residuals.row_range(p * outputs, outputs), leverages.row(p));
    }
  }

  static void write_primal(const SpectralValues& spectrum, double penalty, View<T> residuals,
                           T* leverages) {
    const Index rank = spectrum.loads.cols();
    const Matrix amounts = spectrum.amounts(penalty);
    for (Index j = 0; j < rank; ++j) {
      const double sum = spectrum.values[j] + penalty;
      leverages[j] = static_cast<T>(sum > 0 ? 1 / sum : 0);
    }
    leverages[rank] = static_cast<T>(1 / spectrum.centre.weight);
    for (Index k = 0; k < residuals.rows; ++k) {
      for (Index j = 0; j < rank; ++j) residuals(k, j) = static_cast<T>(-amounts(k, j));
      residuals(k, rank) = static_cast<T>(-spectrum.centre.targets[k]);
      residuals(k, rank + 1 + k) = 1;
    }
  }

  static void write_dual(const SpectralValues& spectrum, double penalty, View<T> residuals,
                         T* slacks) {
    if (penalty == 0) penalty = vanishing_penalty(spectrum.values);
    for (Index j = 0; j < spectrum.loads.cols(); ++j) {
      const double share = penalty / (spectrum.values[j] + penalty);
      slacks[j] = static_cast<T>(share);
      for (Index k = 0; k < residuals.rows; ++k) {
        residuals(k, j) = static_cast<T>(share * spectrum.loads(k, j));
      }
    }
  }

  Array<T> residuals;
  Array<T> leverages;
};

// Calls `visit(first, residuals, leverages)`, with a column for each row of the maps.
template <class T, class Visit>
void sweep(Design<T>& design, Maps<T> maps, const Visit& visit) {
  Backend<T>& backend = design.backend();
  const Array<T> residual_map = backend.from_host(std::move(maps.residuals));
  const Array<T> leverage_map = backend.from_host(std::move(maps.leverages));
  const Index step = std::min(design.shape().block_rows, backend.block_rows(residual_map.rows));
  const Array<T> residuals = backend.allocate(step, residual_map.rows);
  const Array<T> leverages = backend.allocate(step, leverage_map.rows);
  design.for_each("scoring", [&](Index first, In<T> block) {
    for (Index done = 0; done < block.rows; done += step) {
      const Index rows = std::min(step, block.rows - done);
      backend.multiply_with_squares(block.row_range(done, rows), residual_map,
                                    residuals.row_range(0, rows), leverage_map,
                                    leverages.row_range(0, rows));
      visit(first + done, residuals.row_range(0, rows), leverages.row_range(0, rows));
    }
  });
}

// The left-out sums, and with `fitted` then those of the residuals as they are.
template <class T>
Matrix sum_squares(Design<T>& coordinates, Maps<T> maps, std::span<const double> scales, bool dual,
                   bool fitted) {
  Backend<T>& backend = coordinates.backend();
  const Array<double> factors = backend.template allocate<double>(1, std::ssize(scales));
  backend.template copy<double>({scales.data(), 1, factors.cols, factors.cols}, factors);
  const Array<double> sums = backend.template allocate<double>(fitted ? 2 : 1, maps.leverages.rows);
  const Array<T> zeros = fitted ? backend.from_host(Array<T>::zeros(1, sums.cols)) : Array<T>();
  sweep(coordinates, std::move(maps), [&](Index first, In<T> residuals, In<T> leverages) {
    backend.sum_left_out({residuals, leverages, factors, dual}, sums.row_range(0, 1), first > 0);
    if (!fitted) return;
    const In<T> none{zeros.data, leverages.rows, leverages.cols, 0};
    backend.sum_left_out({residuals, none, factors, dual}, sums.row_range(1, 1), first > 0);
  });
  Matrix result(sums.rows, sums.cols);
  backend.template copy<double>(sums, view_of(result));
  return result;
}

std::vector<double> first_row(const Matrix& matrix) {
  return {matrix.row(0).begin(), matrix.row(0).end()};
}

// Of a spectrum in the primal form.
template <class T>
Scoring scoring_of(const Spectrum<T>& spectrum, std::span<const double> penalties) {
  const Maps<double> maps(spectrum, penalties);
  return {matrix_of(*spectrum.basis), matrix_of(maps.residuals), matrix_of(maps.leverages)};
}

// For all of a problem's rows, of which the spectrum scores some. Only the ratio of left-out to
// fitted error is taken from those, because it varies far less than either.
template <class T>
std::vector<double> estimated_sums(const Spectrum<T>& spectrum, const Problem::Facts& facts,
                                   std::span<const double> penalties) {
  const Matrix sums =
      sum_squares<T>(*spectrum.coordinates, {spectrum, penalties}, facts.scales, false, true);
  std::vector<double> estimates;
  for (Index p = 0; p < sums.cols(); ++p) {
    const double known = known_error(facts, spectrum.centre,
                                     spectrum.residual_squares(penalties[p]), sizeof(T) == 4);
    if (known == 0 || sums(1, p) == 0) return first_row(sums);
    estimates.push_back(known * sums(0, p) / sums(1, p));
  }
  return estimates;
}

// The sum of squared leave-one-out errors for each penalty, in the user's units. One pass over the
// coordinates, and O(rows · rank · outputs) a penalty.
template <class T>
std::vector<double> errors_at(const Spectrum<T>& spectrum, const Attempt& attempt,
                              std::span<const double> penalties) {
  if (attempt.scores_elsewhere()) return attempt.totals->score_all(scoring_of(spectrum, penalties));
  const Problem::Facts& facts = attempt.problem.facts();
  if (!spectrum.dual && !attempt.scored->empty()) return estimated_sums(spectrum, facts, penalties);
  return first_row(sum_squares<T>(*spectrum.coordinates, {spectrum, penalties}, facts.scales,
                                  spectrum.dual, false));
}

}  // namespace

template <class T>
std::optional<Readout> solve_by_spectrum(const Spectrum<T>& spectrum, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const double smallest = spectrum.smallest;
  const double largest = *std::max_element(spectrum.values.begin(), spectrum.values.end());
  const PenaltySearch search(attempt, spectrum.floor, smallest, largest);
  const double lowest = search.penalties().front();

  Readout readout{.precision = kPrecisionOf<T>, .solver = spectrum.solver};
  std::optional<double> total;
  if (attempt.penalty) {
    readout.penalty = *attempt.penalty;
    if (spectrum.squared && smallest + readout.penalty < spectrum.floor / 2) {
      readout.penalty = lowest;
    }
    if (smallest + readout.penalty < attempt.least_headroom * spectrum.floor) return std::nullopt;
  } else {
    const auto generalised = [&](double at) { return generalised_error(spectrum, facts, at); };
    if (!spectrum.dual && search.plainly_needs_more(generalised)) return std::nullopt;
    const std::optional<BestPenalty> best =
        search.best(errors_at(spectrum, attempt, search.penalties()));
    if (!best) return std::nullopt;
    total = best->error;
    readout.penalty = best->penalty;
    readout.at_edge = best->at_edge;
    if (best->is_highest && spectrum.dual && facts.rows < kFewRows) {
      readout.penalty = std::max(1e-3 * largest, lowest);
      readout.warnings.emplace_back(
          "there are too few rows to tune `alpha`, so a small one was taken");
    } else if (best->is_highest) {
      readout.warnings.emplace_back(kNothingLearnt);
    }
  }

  readout.coefficients = spectrum.to_coefficients(spectrum.amounts(readout.penalty));
  if (attempt.scored) {
    readout.loo = start_leave_one_out(facts, spectrum.dual ? Positions() : *attempt.scored);
    sweep<T>(*spectrum.coordinates, {spectrum, std::span(&readout.penalty, 1)},
             [&](Index first, In<T> residuals, In<T> leverages) {
               record_rows(spectrum.coordinates->backend(), residuals, leverages, spectrum.dual,
                           first, *readout.loo);
             });
  }
  finish_readout(readout, facts, spectrum.centre, spectrum.residual_squares(readout.penalty),
                 {spectrum.floor, smallest + readout.penalty, spectrum.squared, spectrum.dual});
  if (attempt.scores_elsewhere() && readout.headroom >= attempt.least_headroom) {
    if (!total) total = errors_at(spectrum, attempt, {&readout.penalty, 1})[0];
    readout.loo->error = *total / static_cast<double>(facts.rows * facts.outputs());
  }
  return readout;
}

template <class T>
std::vector<double> leave_one_out_sums(DesignPtr<T> design, const Scoring& scoring,
                                       std::span<const double> scales) {
  const DesignPtr<T> coordinates =
      project<T>(std::move(design), converted<T>(view_of(scoring.basis)));
  return first_row(sum_squares(*coordinates, Maps<T>(scoring), scales, false, false));
}

template std::vector<double> leave_one_out_sums(DesignPtr<float>, const Scoring&,
                                                std::span<const double>);
template std::vector<double> leave_one_out_sums(DesignPtr<double>, const Scoring&,
                                                std::span<const double>);
template std::optional<Readout> solve_by_spectrum(const Spectrum<float>&, const Attempt&);
template std::optional<Readout> solve_by_spectrum(const Spectrum<double>&, const Attempt&);

}  // namespace randlearn
