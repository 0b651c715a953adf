#pragma once

#include <vector>

#include "readout/problem.h"

namespace randlearn {

/// The linear system of ridge regression on a changing set of a problem's rows:
/// Σ x · xᵀ + ridge · I, where x is [features | 1] and the intercept has next to no ridge.
///
/// With many rows it keeps their Gram matrix, and adds and subtracts those that come and go. With
/// few it works in their own dimension.
class ActiveSystem {
 public:
  /// Both must outlive it.
  ActiveSystem(Backend<double>& backend, const Problem& problem)
      : backend_(backend), problem_(problem) {}

  /// `rows` rise.
  void factorise(const Positions& rows, double ridge);

  /// Multiplies each row, on the host, by the inverse.
  void solve(View<double> rows) const;

 private:
  void update_gram(const Positions& rows);
  void add_to_gram(const Positions& rows, double sign);
  Array<double> kernel_of(const Positions& rows);
  void solve_with_full_ridge(View<double> rows) const;

  Backend<double>& backend_;
  const Problem& problem_;
  Array<double> gram_;
  Positions in_gram_;
  bool dual_ = false;
  Array<double> few_;  // the rows themselves, in the dual form
  Array<double> factor_;
  double ridge_ = 0;
  std::vector<double> intercept_;  // the rank-one term that takes the intercept's ridge away
};

}  // namespace randlearn
