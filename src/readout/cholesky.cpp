#include "readout/cholesky.h"

#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/probes.h"

namespace randlearn {
namespace {

// Corrects the assumption that the smallest eigenvalue is just the penalty. A larger one gives
// more headroom, and a smaller one can only be rounding error.
void measure_smallest(Conditioning& conditioning, In<double> factor, Index rows) {
  const Index features = factor.rows - 1;
  const double found = linalg::smallest_eigenvalue(factor.corner(features, features));
  conditioning.floor =
      std::max(conditioning.floor, kFloorPerDeficit * (conditioning.smallest - found));
  // Centring keeps at least the share of it that is left of the last pivot.
  const double share = std::pow(factor(features, features), 2) / static_cast<double>(rows);
  conditioning.smallest = std::max(conditioning.smallest, share * found);
}

template <class T>
Array<T> residual_map(In<double> solutions, Index spare_rows = 0) {
  Array<T> map = Array<T>::zeros(solutions.rows + spare_rows, solutions.cols + solutions.rows);
  for (Index k = 0; k < solutions.rows; ++k) {
    for (Index j = 0; j < solutions.cols; ++j) map(k, j) = static_cast<T>(-solutions(k, j));
    map(k, solutions.cols + k) = 1;
  }
  return map;
}

template <class T>
Array<T> lower_in(In<double> factor) {
  Array<T> lower(factor.rows, factor.rows);
  for (Index i = 0; i < factor.rows; ++i)
    convert(factor.row_range(i, 1).col_range(0, i + 1), lower.row_range(i, 1));
  return lower;
}

template <class T>
void score_exactly(Design<T>& design, In<double> factor, In<double> solutions, LeaveOneOut& loo) {
  Backend<T>& backend = design.backend();
  const auto& shape = design.shape();
  const Array<T> to_residuals = backend.from_host(residual_map<T>(solutions));
  const Array<T> inverse =
      backend.from_host(linalg::inverse_of_lower<T>(backend.context(), lower_in<T>(factor)));
  const Array<T> buffer = backend.allocate(shape.block_rows, shape.outputs + 1);
  design.for_each("scoring", [&](Index first, In<T> block) {
    const View<T> residuals = buffer.corner(block.rows, shape.outputs);
    const View<T> column = buffer.row_range(0, block.rows).col_range(shape.outputs, 1);
    backend.multiply(block, to_residuals, residuals, Rounding::full);
    backend.triangular_norms(block.col_range(0, shape.features + 1), inverse, column);
    record_rows<T>(backend, residuals, column, false, first, loo);
  });
}

template <class T>
void score_by_probes(Design<T>& design, const Attempt& attempt, In<double> factor,
                     In<double> solutions, LeaveOneOut& loo) {
  const Problem::Facts& facts = attempt.problem.facts();
  Backend<T>& backend = design.backend();
  const Array<T> lower = lower_in<T>(factor);
  const Matrix signs = draw_probes(factor.rows, attempt.probe_seed.value());
  const Array<T> map = residual_map<T>(solutions, signs.rows());
  const View<T> probes = map.row_range(solutions.rows, signs.rows()).col_range(0, factor.rows);
  convert(view_of(signs), probes);
  linalg::solve_lower<T>(backend.context(), lower, probes, true);
  std::vector<double> leverages(loo.slack.size());
  std::vector<double> squares(loo.slack.size());
  design.multiply("scoring", map, [&](Index first, In<T> products) {
    for (Index i = 0; i < products.rows; ++i) {
      for (Index k = 0; k < solutions.rows; ++k) {
        loo.residuals(first + i, k) = products(i, k);
        squares[first + i] += std::pow(facts.scales[k] * products(i, k), 2);
      }
      const T* probed = products.row(i) + solutions.rows;
      leverages[first + i] = dot(probed, probed, probes.rows);
    }
  });

  const Positions sensitive = sensitive_rows(leverages, squares);
  if (!sensitive.empty()) {
    Positions positions;
    for (const Index i : sensitive) positions.push_back(loo.position(i));
    std::vector<double> exact;
    attempt.problem.design(backend, positions)
        ->for_each("scoring", [&](Index /*first*/, In<T> block) {
          const Array<T> rows = backend.template download<T>(block.col_range(0, factor.rows));
          linalg::solve_lower<T>(backend.context(), lower, rows);
          for (Index i = 0; i < rows.rows; ++i)
            exact.push_back(dot(rows.row(i), rows.row(i), rows.cols));
        });
    correct_leverages(leverages, sensitive, exact);
  }
  for (std::size_t i = 0; i < leverages.size(); ++i)
    loo.slack[i] = slack_of(static_cast<T>(leverages[i]), false);
}

}  // namespace

double uncancelled_share(const Problem::Facts& facts) {
  return std::min(1.0, std::sqrt(8000 / static_cast<double>(facts.rows)));
}

bool factor_ridge(Context& context, View<double> sums, double penalty) {
  for (Index j = 0; j + 1 < sums.rows; ++j) sums(j, j) += penalty;
  return linalg::cholesky(context, sums);
}

template <class T>
LeaveOneOut score_by_factor(Design<T>& design, const Attempt& attempt, In<double> factor,
                            In<double> solutions) {
  const Problem::Facts& facts = attempt.problem.facts();
  LeaveOneOut loo = start_leave_one_out(facts, attempt.scored.value());
  if (attempt.probe_seed && facts.rows >= kLeastRowsForProbes * facts.features()) {
    score_by_probes(design, attempt, factor, solutions, loo);
  } else {
    score_exactly(design, factor, solutions, loo);
  }
  return loo;
}

template <class T>
std::optional<Readout> solve_by_cholesky(Backend<T>& backend, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const Index features = facts.features();
  const double penalty = attempt.penalty.value_or(0);
  DesignPtr<T> design = attempt.design_of_all(backend);
  const Summary summary = attempt.summary(*design);
  const Centre centre = summary.centre();
  const double kept = sizeof(T) == 4 ? uncancelled_share(facts) : 1;
  const double floor = kept * attempt.floor<T>(summary.norm());
  if (!std::isfinite(floor)) return std::nullopt;

  const View<double> factor = summary.sums().corner(features + 1, features + 1);
  if (!factor_ridge(backend.context(), factor, penalty)) return std::nullopt;
  Conditioning conditioning{floor, penalty, true, false};
  if (penalty < 32 * attempt.least_headroom * floor) {
    measure_smallest(conditioning, factor, facts.rows);
  }
  if (!(conditioning.smallest >= attempt.least_headroom * conditioning.floor)) return std::nullopt;

  const In<double> products = summary.sums().row_range(features + 1, facts.outputs());
  const Array<double> solutions = converted<double>(products.col_range(0, features + 1));
  linalg::cholesky_solve(factor, solutions);

  Readout readout{.coefficients = matrix_of(solutions.col_range(0, features)),
                  .penalty = penalty,
                  .precision = kPrecisionOf<T>,
                  .solver = "cholesky"};
  std::vector<double> squares;
  for (Index k = 0; k < facts.outputs(); ++k) {
    const double* solution = solutions.row(k);
    squares.push_back(products(k, features + 1 + k) -
                      std::inner_product(solution, solution + features + 1, products.row(k), 0.0) -
                      penalty * std::inner_product(solution, solution + features, solution, 0.0));
  }
  if (attempt.scored) {
    if (!attempt.scored->empty()) design = attempt.problem.design(backend, *attempt.scored);
    readout.loo = score_by_factor(*design, attempt, factor, solutions);
  }
  finish_readout(readout, facts, centre, squares, conditioning);
  return readout;
}

template LeaveOneOut score_by_factor(Design<double>&, const Attempt&, In<double>, In<double>);
template std::optional<Readout> solve_by_cholesky(Backend<float>&, const Attempt&);
template std::optional<Readout> solve_by_cholesky(Backend<double>&, const Attempt&);

}  // namespace randlearn
