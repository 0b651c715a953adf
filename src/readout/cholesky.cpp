#include "readout/cholesky.h"

#include <cmath>
#include <numeric>

#include "linalg/factor.h"
#include "readout/factor_scoring.h"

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

}  // namespace

bool factor_ridge(Context& context, View<double> sums, double penalty) {
  for (Index j = 0; j + 1 < sums.rows; ++j) sums(j, j) += penalty;
  return linalg::cholesky(context, sums);
}

template <class T>
std::optional<Readout> solve_by_cholesky(Backend<T>& backend, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const Index features = facts.features();
  const double penalty = attempt.penalty.value_or(0);
  const bool scores_all = attempt.scored && attempt.scored->empty();
  DesignPtr<T> design = attempt.problem.design(backend, {});
  if (facts.costly && scores_all) design->keep_blocks();
  const Summary summary = attempt.summary(*design);
  const Centre centre = summary.centre();
  // The errors of the blocks partly cancel, and the factorisation adds none in float32.
  const double kept =
      sizeof(T) == 4 ? std::min(1.0, std::sqrt(8000 / static_cast<double>(facts.rows))) : 1;
  const double floor = kept * gram_floor<T>(facts, summary.norm());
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

  Readout readout{.coefficients = Matrix(facts.outputs(), features),
                  .penalty = penalty,
                  .single_precision = sizeof(T) == 4,
                  .solver = "cholesky"};
  convert(solutions.col_range(0, features), view_of(readout.coefficients));
  std::vector<double> squares;
  for (Index k = 0; k < facts.outputs(); ++k) {
    const double* solution = solutions.row(k);
    squares.push_back(products(k, features + 1 + k) -
                      std::inner_product(solution, solution + features + 1, products.row(k), 0.0) -
                      penalty * std::inner_product(solution, solution + features, solution, 0.0));
  }
  if (attempt.scored) {
    if (!scores_all) design = attempt.problem.design(backend, *attempt.scored);
    readout.loo = score_by_factor(*design, attempt, factor, solutions);
  }
  finish_readout(readout, facts, centre, squares, conditioning);
  return readout;
}

template std::optional<Readout> solve_by_cholesky(Backend<float>&, const Attempt&);
template std::optional<Readout> solve_by_cholesky(Backend<double>&, const Attempt&);

}  // namespace randlearn
