#include "readout/factor_scoring.h"

#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "random/sketch.h"

namespace randlearn {
namespace {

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

template LeaveOneOut score_by_factor(Design<float>&, const Attempt&, In<double>, In<double>);
template LeaveOneOut score_by_factor(Design<double>&, const Attempt&, In<double>, In<double>);

}  // namespace randlearn
