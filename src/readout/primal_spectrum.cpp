#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/penalty_search.h"
#include "readout/spectrum.h"

namespace randlearn {
namespace {

// Coordinates only serve leave-one-out, so they may be rounded to `epsilon` if, even at the lowest
// penalty, that moves the leverages and the squared error by less than a thousandth.
Rounding rounding_for(const SpectralValues& spectrum, const Attempt& attempt, double epsilon) {
  if (epsilon == 0) return Rounding::full;
  const Problem::Facts& facts = attempt.problem.facts();
  const double penalty =
      std::max(attempt.penalty.value_or(0), lowest_penalty(spectrum.floor, spectrum.smallest));
  const double trace = std::accumulate(spectrum.values.begin(), spectrum.values.end(), 0.0);
  const double noise =
      epsilon * epsilon / 3 * trace / static_cast<double>(facts.features());  // in a column
  double added_leverage = 0;
  for (const double value : spectrum.values) added_leverage += noise / (value + penalty);
  bool allowed = added_leverage < 1e-3 * (static_cast<double>(facts.rows) -
                                          static_cast<double>(spectrum.values.size()));
  const Matrix amounts = spectrum.amounts(penalty);
  const std::vector<double> squares = spectrum.residual_squares(penalty);
  for (Index k = 0; k < facts.outputs(); ++k) {
    const auto row = amounts.row(k);
    allowed = allowed && noise * std::inner_product(row.begin(), row.end(), row.begin(), 0.0) <=
                             1e-3 * squares[k];
  }
  return allowed ? Rounding::coarse : Rounding::full;
}

// Gives the spectrum its directions, V in rows. `all` is the design of all rows.
template <class T>
void set_directions(Spectrum<T>& spectrum, const Attempt& attempt, DesignPtr<T> all,
                    In<T> vectors) {
  const Index features = vectors.cols;
  auto basis = std::make_shared<Array<T>>(vectors.rows, features + 1);
  convert(vectors, basis->col_range(0, features));
  std::vector<T> less_mean(features);
  for (Index j = 0; j < features; ++j) less_mean[j] = static_cast<T>(-spectrum.centre.features[j]);
  linalg::multiply_nt<T>(vectors, view_of(less_mean), basis->col_range(features, 1));

  spectrum.basis = basis;
  spectrum.to_coefficients = [basis, features](const Matrix& amounts) {
    const Array<T> product(amounts.rows(), features);
    linalg::multiply<T>(converted<T>(view_of(amounts)), basis->col_range(0, features), product);
    return matrix_of(product);
  };
  if (!attempt.scored) return;
  if (!attempt.scored->empty()) all = attempt.problem.design(all->backend(), *attempt.scored);
  const Rounding rounding = rounding_for(spectrum, attempt, all->backend().coarse_epsilon());
  spectrum.coordinates = project<T>(std::move(all), *basis, rounding);
  if (!attempt.penalty) spectrum.coordinates->keep_blocks();
}

Matrix factor_of_all(const Attempt& attempt, Design<double>& all) {
  if (attempt.totals == nullptr) return reduce(attempt.problem, all, Rung::factor);
  Matrix factor = matrix_of(attempt.totals->matrix);
  reweigh_reduced(Rung::factor, view_of(factor), attempt.totals->factor);
  return factor;
}

}  // namespace

template <class T>
std::optional<Spectrum<T>> gram_spectrum(Backend<T>& backend, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const Index features = facts.features();
  DesignPtr<T> design = attempt.design_of_all(backend);
  Spectrum<T> spectrum{{.solver = "eigen"}};
  const Array<T> gram(features, features);
  const Array<T> products(facts.outputs(), features);
  double norm = 0;
  {
    const Summary summary = attempt.summary(*design);
    norm = summary.norm();
    spectrum.floor = gram_floor<T>(facts, norm);
    if (!std::isfinite(spectrum.floor)) return std::nullopt;
    spectrum.centre = summary.centre();
    norm = std::max(norm, spectrum.floor);
    for (Index i = 0; i < features; ++i)
      summary.centre_row(spectrum.centre, i, 1 / norm, gram.row(i));
    for (Index k = 0; k < facts.outputs(); ++k)
      summary.centre_row(spectrum.centre, features + 1 + k, 1, products.row(k));
  }
  // Directions this far below the floor are rounding error, and no safe penalty lets them count.
  // In float32 they are often a third of all.
  const linalg::Eigen<T> eigen = backend.eigen(gram, spectrum.floor / norm / 4);
  set_values(spectrum, eigen, norm);
  const Array<T> loads(facts.outputs(), eigen.vectors.rows);
  linalg::multiply_nt<T>(products, eigen.vectors, loads);
  spectrum.loads = matrix_of(loads);
  set_directions<T>(spectrum, attempt, std::move(design), eigen.vectors);
  return spectrum;
}

std::optional<Spectrum<double>> qr_spectrum(Backend<double>& backend, const Attempt& attempt) {
  const Problem::Facts& facts = attempt.problem.facts();
  const Index features = facts.features();
  DesignPtr<double> design = attempt.design_of_all(backend);
  const Matrix reduced = factor_of_all(attempt, *design);
  const In<double> factor = view_of(reduced);
  const double norm = std::inner_product(factor.data, factor.row(features + 1), factor.data, 0.0);
  if (!std::isfinite(norm)) return std::nullopt;

  Spectrum<double> spectrum{{.solver = "qr", .squared = false}};
  spectrum.centre.weight = factor(0, 0) * factor(0, 0);
  for (Index j = 1; j <= features; ++j) {
    spectrum.centre.features.push_back(factor(j, 0) / factor(0, 0));
  }
  const In<double> targets = factor.row_range(features + 1, facts.outputs());
  for (Index k = 0; k < facts.outputs(); ++k) {
    const double* row = targets.row(k);
    spectrum.centre.targets.push_back(row[0] / factor(0, 0));
    spectrum.centre.target_squares.push_back(
        std::inner_product(row + 1, row + targets.cols, row + 1, 0.0));
  }

  const Array<double> upper(features, features);
  transpose(factor.row_range(1, features).col_range(1, features), upper);
  const linalg::Svd svd = linalg::svd(backend.context(), upper);
  spectrum.floor = factor_floor(facts, svd.values[0] * svd.values[0]);
  spectrum.loads = Matrix(facts.outputs(), features);
  linalg::multiply<double>(targets.col_range(1, features), svd.left, view_of(spectrum.loads));
  const double cutoff = rank_cutoff(facts, svd.values[0]);
  for (Index j = 0; j < features; ++j) {
    const double value = svd.values[j] > cutoff ? svd.values[j] : 0;
    spectrum.values.push_back(value * value);
    for (Index k = 0; k < facts.outputs(); ++k) spectrum.loads(k, j) *= value;
    if (value == 0) std::fill_n(svd.right.row(j), features, 0.0);
  }
  spectrum.smallest = spectrum.values.back();
  set_directions<double>(spectrum, attempt, std::move(design), svd.right);
  return spectrum;
}

template std::optional<Spectrum<float>> gram_spectrum(Backend<float>&, const Attempt&);
template std::optional<Spectrum<double>> gram_spectrum(Backend<double>&, const Attempt&);

}  // namespace randlearn
