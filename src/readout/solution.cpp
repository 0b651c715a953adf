#include "readout/solution.h"

#include <cmath>
#include <numeric>

namespace randlearn {
namespace {

double epsilon_of(bool single_precision) {
  return single_precision ? std::numeric_limits<float>::epsilon()
                          : std::numeric_limits<double>::epsilon();
}

// From a sample, only the ratio of left-out to fitted error is taken, because the fitted error of
// all rows is known and the ratio varies far less than either. `known` is 0 if it is not known.
void score(LeaveOneOut& loo, const Problem::Facts& facts, double known) {
  std::vector<double> fitted(facts.outputs());
  std::vector<double> left_out(facts.outputs());
  double weight = 0;
  for (Index i = 0; i < loo.residuals.rows(); ++i) {
    const double row_weight = facts.weight(loo.position(i));
    weight += row_weight;
    for (Index k = 0; k < facts.outputs(); ++k) {
      double& residual = loo.residuals(i, k);
      fitted[k] += residual * residual;
      left_out[k] += (residual / loo.slack[i]) * (residual / loo.slack[i]);
      residual /= std::sqrt(row_weight);
    }
  }
  const double sampled = in_user_units(facts, fitted);
  const bool by_ratio = !loo.positions.empty() && known > 0 && sampled > 0;
  const double unit = by_ratio ? known / sampled / static_cast<double>(facts.rows) : 1 / weight;
  loo.error = in_user_units(facts, left_out) * unit / static_cast<double>(facts.outputs());
}

}  // namespace

double in_user_units(const Problem::Facts& facts, const std::vector<double>& squares) {
  double sum = 0;
  for (Index k = 0; k < facts.outputs(); ++k) sum += facts.scales[k] * facts.scales[k] * squares[k];
  return sum;
}

LeaveOneOut start_leave_one_out(const Problem::Facts& facts, const Positions& positions) {
  const Index rows = positions.empty() ? facts.rows : std::ssize(positions);
  return {positions, Matrix(rows, facts.outputs()), std::vector<double>(rows)};
}

template <class T>
Matrix residuals_of(Context& context, const Problem& problem, const Positions& rows,
                    const Readout& readout) {
  const Problem::Facts& facts = problem.facts();
  const Index features = facts.features();
  const auto map = Array<T>::zeros(facts.outputs(), features + 1 + facts.outputs());
  for (Index k = 0; k < map.rows; ++k) {
    const double* row = readout.coefficients.row(k).data();
    for (Index j = 0; j < features; ++j) map(k, j) = static_cast<T>(-row[j]);
    map(k, features) =
        static_cast<T>(-readout.intercepts[k] - dot(row, facts.shift.data(), features));
    map(k, features + 1 + k) = 1;
  }
  Matrix result(std::ssize(rows), map.rows);
  const auto backend = make_backend<T>(context);
  problem.design(*backend, rows)->multiply("checking", map, [&](Index first, In<T> products) {
    convert(products, view_of(result).row_range(first, products.rows));
  });
  return result;
}

double known_error(const Problem::Facts& facts, const Centre& centre,
                   const std::vector<double>& squares, bool single_precision) {
  const double error = in_user_units(facts, squares);
  const double least =
      1e3 * epsilon_of(single_precision) * in_user_units(facts, centre.target_squares);
  return error < least ? 0 : error;
}

void finish_readout(Readout& readout, const Problem::Facts& facts, const Centre& centre,
                    const std::vector<double>& squares, const Conditioning& conditioning) {
  std::vector<double> norms;
  for (Index k = 0; k < facts.outputs(); ++k) {
    const auto row = readout.coefficients.row(k);
    double intercept = centre.targets[k];
    for (Index j = 0; j < facts.features(); ++j) {
      intercept -= row[j] * (facts.shift[j] + centre.features[j]);
    }
    readout.intercepts.push_back(intercept);
    norms.push_back(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  }

  const bool single = readout.precision != Precision::float64;
  double error = known_error(facts, centre, squares, single);
  bool leverages_hold = true;
  if (readout.loo) {
    LeaveOneOut& loo = *readout.loo;
    score(loo, facts, error);
    error = loo.error * static_cast<double>(facts.rows * facts.outputs());
    const double least_slack = *std::min_element(loo.slack.begin(), loo.slack.end());
    leverages_hold = conditioning.dual || least_slack > 1e4 * epsilon_of(single);
  }
  if (!leverages_hold) {
    readout.warnings.emplace_back(
        "the model fits a row exactly whatever its target, so the leave-one-out error is "
        "unreliable; raise `alpha`");
  }

  // Rounding E in the Gram matrix adds up to ‖Eβ‖² / smallest to the squared error. That matters
  // even at a large penalty if the data has next to no noise.
  readout.headroom = conditioning.smallest / conditioning.floor;
  const double added = conditioning.floor * in_user_units(facts, norms) / readout.headroom;
  if (!leverages_hold || (conditioning.squared && !(added <= 0.01 * error))) readout.headroom = 0;
}

template Matrix residuals_of<float>(Context&, const Problem&, const Positions&, const Readout&);
template Matrix residuals_of<double>(Context&, const Problem&, const Positions&, const Readout&);

}  // namespace randlearn
