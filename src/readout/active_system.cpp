#include "readout/active_system.h"

#include <cmath>
#include <iterator>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/ridge.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

Positions difference(const Positions& these, const Positions& those) {
  Positions rest;
  std::set_difference(these.begin(), these.end(), those.begin(), those.end(),
                      std::back_inserter(rest));
  return rest;
}

}  // namespace

void ActiveSystem::add_to_gram(const Positions& rows, double sign) {
  if (rows.empty()) return;
  const Summary summary(*problem_.design(backend_, rows));
  for (Index i = 0; i < gram_.rows; ++i)
    add_multiple(sign, summary.sums().row(i), gram_.row(i), i + 1);
}

void ActiveSystem::update_gram(const Positions& rows) {
  const Positions coming = difference(rows, in_gram_);
  const Positions going = difference(in_gram_, rows);
  if (gram_.empty() || coming.size() + going.size() > rows.size()) {
    const Index unknowns = problem_.facts().features() + 1;
    gram_ = Array<double>::zeros(unknowns, unknowns);
    add_to_gram(rows, 1);
  } else {
    add_to_gram(coming, 1);
    add_to_gram(going, -1);
  }
  in_gram_ = rows;
}

Array<double> ActiveSystem::kernel_of(const Positions& rows) {
  Array<double> few = backend_.allocate(std::ssize(rows), problem_.facts().features() + 1);
  Array<double> kernel = backend_.allocate(few.rows, few.rows);
  problem_.design(backend_, rows)->for_each("solving", [&](Index first, In<double> block) {
    backend_.copy<double>(block.col_range(0, few.cols), few.row_range(first, block.rows));
  });
  backend_.multiply(few, few, kernel, Rounding::full);
  few_ = backend_.to_host(std::move(few));
  return backend_.to_host(std::move(kernel));
}

void ActiveSystem::factorise(const Positions& rows, double ridge) {
  const Index unknowns = problem_.facts().features() + 1;
  dual_ = 2 * std::ssize(rows) < unknowns;
  Array<double> kernel;
  if (rows.empty()) {
    few_ = Array<double>(0, unknowns);
  } else if (dual_) {
    kernel = kernel_of(rows);
  } else {
    update_gram(rows);
  }
  const In<double> lower = dual_ ? kernel : gram_;
  double trace = 0;
  for (Index i = 0; i < lower.rows; ++i) trace += lower(i, i);
  if (!std::isfinite(trace)) refuse_overflow();
  // A ridge lost in rounding is raised. That only shortens the steps that are solved for.
  factor_ = Array<double>(lower.rows, lower.rows);
  for (ridge_ = std::max(ridge, 1e-15 * trace);; ridge_ *= 10) {
    for (Index i = 0; i < lower.rows; ++i) {
      std::copy_n(lower.row(i), i + 1, factor_.row(i));
      factor_(i, i) += ridge_;
    }
    if (linalg::cholesky(backend_.context(), factor_)) break;
  }

  // Sherman and Morrison. A trace of the ridge stays, for when there are no rows.
  intercept_.assign(unknowns, 0);
  intercept_.back() = 1;
  solve_with_full_ridge(view_of(intercept_));
  const double scale = std::sqrt(ridge_ / std::max(1 - ridge_ * intercept_.back(), 1e-9));
  for (double& value : intercept_) value *= scale;
}

void ActiveSystem::solve_with_full_ridge(View<double> rows) const {
  const auto by_factor = [&](View<double> these) {
    if (these.rows == 1) return linalg::cholesky_solve(factor_, these);
    linalg::solve_lower(backend_.context(), factor_, these);
    linalg::solve_lower(backend_.context(), factor_, these, true);
  };
  if (!dual_) return by_factor(rows);
  const Array<double> products(rows.rows, few_.rows);
  const Array<double> spanned(rows.rows, rows.cols);
  linalg::multiply_nt<double>(rows, few_, products);
  by_factor(products);
  linalg::multiply<double>(products, few_, spanned);
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) rows(i, j) = (rows(i, j) - spanned(i, j)) / ridge_;
  }
}

void ActiveSystem::solve(View<double> rows) const {
  std::vector<double> amounts(rows.rows);
  for (Index i = 0; i < rows.rows; ++i) amounts[i] = dot(rows.row(i), intercept_.data(), rows.cols);
  solve_with_full_ridge(rows);
  for (Index i = 0; i < rows.rows; ++i)
    add_multiple(amounts[i], intercept_.data(), rows.row(i), rows.cols);
}

}  // namespace randlearn
