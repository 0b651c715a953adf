#include "readout/cholesky.h"

#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "random/sketch.h"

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

// An estimated leverage is then off by about 18%, with a sign that varies from row to row.
constexpr Index kProbes = 64;

template <class T>
Array<T> residual_map(In<double> solutions) {
  Array<T> map = Array<T>::zeros(solutions.rows, solutions.cols + solutions.rows);
  for (Index k = 0; k < solutions.rows; ++k) {
    for (Index j = 0; j < solutions.cols; ++j) map(k, j) = static_cast<T>(-solutions(k, j));
    map(k, solutions.cols + k) = 1;
  }
  return map;
}

template <class T>
Array<T> inverse_factor(Context& context, In<double> factor) {
  const Array<T> lower(factor.rows, factor.rows);
  for (Index i = 0; i < factor.rows; ++i) {
    convert(factor.row_range(i, 1).col_range(0, i + 1), lower.row_range(i, 1));
  }
  return linalg::inverse_of_lower<T>(context, lower);
}

// `leverages(block, out)` fills one column.
template <class T, class Leverages>
void score(Design<T>& design, In<T> to_residuals, LeaveOneOut& loo, const Leverages& leverages) {
  Backend<T>& backend = design.backend();
  const auto& shape = design.shape();
  const Array<T> buffer = backend.allocate(shape.block_rows, shape.outputs + 1);
  design.for_each("scoring", [&](Index first, In<T> block) {
    const View<T> residuals = buffer.corner(block.rows, shape.outputs);
    const View<T> column = buffer.row_range(0, block.rows).col_range(shape.outputs, 1);
    backend.multiply(block, to_residuals, residuals, Rounding::full);
    leverages(block.col_range(0, shape.features + 1), column);
    record_rows<T>(backend, residuals, column, false, first, loo);
  });
}

template <class T>
void score_by_probes(Design<T>& design, In<T> to_residuals, View<T> inverse, std::uint64_t seed,
                     LeaveOneOut& loo) {
  Backend<T>& backend = design.backend();
  for (Index i = 0; i < inverse.rows; ++i) {
    std::fill(inverse.row(i) + i + 1, inverse.row(i) + inverse.cols, T{0});
  }
  const Sketch sketch = draw_sketch(backend.context().pool(), SketchKind::gaussian, inverse.rows,
                                    kProbes, design.shape().rows, seed);
  Array<T> product(kProbes, inverse.cols);
  linalg::multiply<T>(converted<T>(view_of(sketch.dense)), inverse, product);
  const Array<T> probes = backend.from_host(std::move(product));
  const Array<T> identity = Array<T>::zeros(kProbes, kProbes);
  for (Index i = 0; i < kProbes; ++i) identity(i, i) = 1;
  const Array<T> unchanged = backend.upload(identity);
  const Array<T> projected = backend.allocate(design.shape().block_rows, kProbes);
  score(design, to_residuals, loo, [&](In<T> rows, View<T> out) {
    backend.multiply(rows, probes, projected.row_range(0, rows.rows), Rounding::full);
    backend.triangular_norms(projected.row_range(0, rows.rows), unchanged, out);
  });
}

// The rows whose leverage is high, or whose error is so large that it alone moves the total.
Positions sensitive_rows(const LeaveOneOut& loo, const Problem::Facts& facts) {
  std::vector<double> squares(loo.slack.size());
  for (Index i = 0; i < std::ssize(squares); ++i) {
    for (Index k = 0; k < facts.outputs(); ++k) {
      squares[i] += std::pow(facts.scales[k] * loo.residuals(i, k), 2);
    }
  }
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  Positions rows;
  for (Index i = 0; i < std::ssize(squares); ++i) {
    const double leverage = 1 - loo.slack[i];
    if (leverage > 0.1 || leverage * squares[i] > 2e-4 * total) rows.push_back(i);
  }
  return rows;
}

// The trace of the hat matrix.
template <class T>
double total_leverage(In<T> inverse, double penalty) {
  std::vector<double> squares(inverse.cols);
  for (Index i = 0; i < inverse.rows; ++i) {
    for (Index j = 0; j <= i; ++j) squares[j] += inverse(i, j) * inverse(i, j);
  }
  return static_cast<double>(inverse.rows) -
         penalty * std::accumulate(squares.begin(), squares.end() - 1, 0.0);
}

// The rows that stay estimated are those that came out low, so they are scaled to the known total.
void correct(LeaveOneOut& loo, const LeaveOneOut& exact, double total) {
  for (std::size_t i = 0; i < exact.positions.size(); ++i) {
    total -= 1 - exact.slack[i];
    loo.slack[exact.positions[i]] = 1;
  }
  double estimated = 0;
  for (const double slack : loo.slack) estimated += 1 - slack;
  const double factor = estimated > 0 ? std::clamp(total / estimated, 0.8, 1.25) : 1;
  for (double& slack : loo.slack) slack = 1 - factor * (1 - slack);
  for (std::size_t i = 0; i < exact.positions.size(); ++i) {
    loo.slack[exact.positions[i]] = exact.slack[i];
  }
}

}  // namespace

bool factor_ridge(Context& context, View<double> sums, double penalty) {
  for (Index j = 0; j + 1 < sums.rows; ++j) sums(j, j) += penalty;
  return linalg::cholesky(context, sums);
}

template <class T>
LeaveOneOut score_by_factor(Design<T>& design, const Attempt& attempt, In<double> factor,
                            In<double> solutions) {
  Backend<T>& backend = design.backend();
  const Problem::Facts& facts = attempt.problem.facts();
  const Array<T> to_residuals = backend.from_host(residual_map<T>(solutions));
  Array<T> inverse = inverse_factor<T>(backend.context(), factor);
  LeaveOneOut loo = start_leave_one_out(facts, attempt.scored.value());
  const bool probing = attempt.probe_seed && loo.positions.empty() && sizeof(T) == 4;
  const double total = total_leverage<T>(inverse, attempt.penalty.value());
  if (probing) score_by_probes<T>(design, to_residuals, inverse, *attempt.probe_seed, loo);

  inverse = backend.from_host(std::move(inverse));
  const auto exactly = [&](In<T> rows, View<T> out) {
    backend.triangular_norms(rows, inverse, out);
  };
  if (!probing) {
    score(design, to_residuals, loo, exactly);
    return loo;
  }
  LeaveOneOut exact = start_leave_one_out(facts, sensitive_rows(loo, facts));
  if (!exact.positions.empty()) {
    score(*attempt.problem.design(backend, exact.positions), to_residuals, exact, exactly);
  }
  correct(loo, exact, total);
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

  Readout readout{.coefficients = matrix_of(solutions.col_range(0, features)),
                  .penalty = penalty,
                  .single_precision = sizeof(T) == 4,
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
