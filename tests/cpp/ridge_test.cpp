#include <rapidcheck.h>

#include <cmath>

#include "readout/penalty_search.h"
#include "support.h"

namespace randlearn::test {
namespace {

// Solves the augmented system [A | b] by elimination.
std::vector<double> solve(Matrix system) {
  const Index n = system.rows();
  for (Index pivot = 0; pivot < n; ++pivot) {
    for (Index i = 0; i < n; ++i) {
      const double factor = i == pivot ? 0 : system(i, pivot) / system(pivot, pivot);
      for (Index j = 0; j <= n; ++j) system(i, j) -= factor * system(pivot, j);
    }
  }
  std::vector<double> solution(n);
  for (Index i = 0; i < n; ++i) solution[i] = system(i, n) / system(i, i);
  return solution;
}

// The error on row `left_out` of a ridge fit to the other rows.
double refit_error(const Matrix& h, const Matrix& y, const Matrix& weights, double penalty,
                   Index left_out) {
  const Index n = h.cols() + 1;
  const auto entry = [&](Index row, Index col) {
    if (col < h.cols()) return h(row, col);
    return col < n ? 1 : y(row, 0);
  };
  Matrix system(n, n + 1);
  for (Index i = 0; i < n; ++i) {
    if (i < h.cols()) system(i, i) = penalty;
    for (Index j = 0; j <= n; ++j) {
      for (Index row = 0; row < h.rows(); ++row) {
        if (row != left_out) system(i, j) += weights(row, 0) * entry(row, i) * entry(row, j);
      }
    }
  }
  const std::vector<double> solution = solve(system);
  double error = y(left_out, 0);
  for (Index j = 0; j < n; ++j) error -= solution[j] * entry(left_out, j);
  return error;
}

double brute_force(const Matrix& h, const Matrix& y, const Matrix& weights, double penalty) {
  double sum = 0;
  double total = 0;
  for (Index row = 0; row < h.rows(); ++row) {
    sum += weights(row, 0) * std::pow(refit_error(h, y, weights, penalty, row), 2);
    total += weights(row, 0);
  }
  return sum / total;
}

Index any_index(Index low, Index high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high));
}

TEST(Ridge, LeaveOneOutEqualsRefitting) {
  EXPECT_TRUE(rc::check([] {
    const Index rows = any_index(3, 40);
    const auto seed = static_cast<std::uint64_t>(any_index(0, 1000));
    const Matrix x = normal_matrix(rows, any_index(1, 5), seed);
    Matrix y = normal_matrix(rows, 1, seed + 1);
    Matrix weights = normal_matrix(rows, 1, seed + 2);
    const auto spread = static_cast<double>(any_index(0, 2));
    for (Index i = 0; i < rows; ++i) {
      y(i, 0) += 3 * std::sin(x(i, 0));
      weights(i, 0) = 2 * std::exp(spread * weights(i, 0));
    }
    Options options{
        {"n_neurons", any_index(1, 30)}, {"activation", "tanh+relu+rbf"}, {"precision", "float64"}};
    if (any_index(0, 2) == 0) options.set("alpha", std::pow(10, any_index(-3, 3)));
    const Model model = fit({table_of(x), table_of(y), table_of(weights)}, options);
    const FitReport& report = model.info().report;
    RC_PRE(report.alpha > 1e-4);  // or the reference is not good to eight digits
    const double expected = brute_force(model.features(table_of(x)), y, weights, report.alpha);
    RC_ASSERT(std::abs(report.loo_error.value() / expected - 1) < 1e-8);
  }));
}

TEST(PenaltySearch, FindsTheDeeperOfTwoValleysBetweenGridPoints) {
  const auto curve = [](double penalty) {
    const double t = std::log(penalty);
    return 2 - 0.5 / (1 + std::pow((t + 6) / 3, 2)) - 0.52 / (1 + std::pow((t - 5.1) / 3, 2));
  };
  const std::vector<double> grid = penalty_grid(1e-6, 1e6);
  std::vector<double> errors(grid.size());
  std::transform(grid.begin(), grid.end(), errors.begin(), curve);
  double lowest = HUGE_VAL;
  for (int step = -13000; step < 13000; ++step) {
    lowest = std::min(lowest, curve(std::exp(step / 1000.0)));
  }
  const BestPenalty best = best_penalty(grid, errors);
  EXPECT_NEAR(curve(best.penalty), lowest, 1e-6);
  EXPECT_FALSE(best.at_edge);
}

TEST(PenaltySearch, ReportsAnEdge) {
  const std::vector<double> grid = penalty_grid(1e-3, 1e3);
  const BestPenalty rising = best_penalty(grid, grid);
  EXPECT_TRUE(rising.at_edge);
  EXPECT_DOUBLE_EQ(rising.penalty, 1e-3);
  const BestPenalty flat = best_penalty(grid, std::vector<double>(grid.size()));
  EXPECT_TRUE(flat.at_edge);
  EXPECT_NEAR(flat.penalty, 1e3, 1e-6);
}

}  // namespace
}  // namespace randlearn::test
