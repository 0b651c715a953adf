#include "readout/nested_fits.h"

#include <cmath>

#include "linalg/factor.h"

namespace randlearn {
namespace {

// With less, a row is fitted whatever its target, and its left-out error is rounding over rounding.
constexpr double kLeastSlack = 1e-8;

Array<double> enlarged(In<double> old, Index rows, Index cols) {
  Array<double> array = Array<double>::zeros(rows, cols);
  convert(old, array);
  return array;
}

}  // namespace

NestedFits::NestedFits(Context& context, const Problem::Facts& facts, double penalty)
    : context_(context), rows_(facts.rows), penalty_(penalty), explained_(facts.outputs()) {
  for (const double scale : facts.scales) {
    units_.push_back(scale * scale / static_cast<double>(facts.rows * facts.outputs()));
  }
}

void NestedFits::extend(In<double> left, In<double> corner, In<double> loads,
                        const Centre& centre) {
  const Index old = size();
  const Index added = corner.rows;
  factor_ = enlarged(factor_, old + added, old + added);
  loads_ = enlarged(loads_, size(), loads.cols);
  coefficients_ = matrix_of(enlarged(view_of(coefficients_), loads.cols, size()));
  convert(left, factor_.row_range(old, added));
  convert(loads, loads_.row_range(old, added));
  inverse_ = Array<double>::zeros(added, size());
  for (Index i = 0; i < added; ++i) {
    std::copy_n(corner.row(i), i + 1, factor_.row(old + i) + old);
    inverse_(i, old + i) = 1;
  }
  linalg::solve_lower(context_, factor_, inverse_, true);

  for (Index i = 0; i < added; ++i) {
    PathStep step{.neurons = old + i + 1};
    for (Index k = 0; k < loads.cols; ++k) {
      double* coefficients = coefficients_.row(k).data();
      for (Index j = 0; j < step.neurons; ++j) coefficients[j] += loads(i, k) * inverse_(i, j);
      explained_[k] += loads(i, k) * loads(i, k);
      const double squares = centre.target_squares[k] - explained_[k] -
                             penalty_ * dot(coefficients, coefficients, step.neurons);
      step.training_error += units_[k] * std::max(squares, 0.0);
    }
    path_.push_back(step);
  }
}

// A row of `block` is [directions | 1 | targets].
void NestedFits::score_rows(In<double> block, Index first, const Centre& centre, double* sums) {
  const Index added = inverse_.rows;
  const In<double> loads = loads_.row_range(size() - added, added);
  std::vector<double> squares(added);
  for (Index i = 0; i < block.rows; ++i) {
    const double* row = block.row(i);
    const bool starting = added == size();
    std::fill(squares.begin(), squares.end(), 0.0);
    for (Index k = 0; k < loads.cols; ++k) {
      double residual =
          starting ? row[added + 1 + k] - row[added] * centre.targets[k] : residuals_(first + i, k);
      const double unit = units_[k];
      for (Index j = 0; j < added; ++j) {
        residual -= row[j] * loads(j, k);
        squares[j] += unit * residual * residual;
      }
      residuals_(first + i, k) = residual;
    }
    double leverage = starting ? row[added] * row[added] / centre.weight : leverages_[first + i];
    for (Index j = 0; j < added; ++j) {
      leverage += row[j] * row[j];
      const double slack = 1 - leverage;
      sums[j] += slack > kLeastSlack ? squares[j] / (slack * slack) : HUGE_VAL;
    }
    leverages_[first + i] = leverage;
  }
}

void NestedFits::score(DesignPtr<double> design, const Centre& centre,
                       std::span<const Index> columns) {
  constexpr Index kGrain = 256;
  const Index added = inverse_.rows;
  const Index features = design->shape().features;
  const Array<double> basis = Array<double>::zeros(added, features + 1);
  for (Index i = 0; i < added; ++i) {
    for (Index j = 0; j < size(); ++j) basis(i, columns[j]) = inverse_(i, j);
    basis(i, features) = -dot(basis.row(i), centre.features.data(), features);
  }
  if (leverages_.empty()) {
    leverages_.resize(rows_);
    residuals_ = Matrix(rows_, loads_.cols);
  }

  std::vector<double> errors(added);
  Array<double> buffer;
  const DesignPtr<double> directions = project<double>(std::move(design), basis);
  directions->for_each("scoring", [&](Index first, In<double> block) {
    const In<double> host = directions->backend().on_host(block, buffer);
    Matrix sums(ceil_div(host.rows, kGrain), added);
    context_.pool().run_ranges(host.rows, kGrain, [&](Index row, Index count, int /*worker*/) {
      score_rows(host.row_range(row, count), first + row, centre, sums.row(row / kGrain).data());
    });
    for (Index range = 0; range < sums.rows(); ++range)
      add_multiple(1.0, sums.row(range).data(), errors.data(), added);
  });
  for (Index j = 0; j < added; ++j) path_[size() - added + j].loo_error = errors[j];
}

}  // namespace randlearn
