#include "randlearn/generate.h"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/fail.h"
#include "data/values.h"
#include "random/stream.h"

namespace randlearn {
namespace {

using Values = std::vector<double>;

void check_rows(Index rows) {
  if (rows < 0) fail<UsageError>("the number of rows cannot be {}", rows);
}

Table last_rows(const char* source, Index rows,
                std::initializer_list<std::pair<const char*, const Values*>> columns) {
  std::vector<Column> kept;
  for (const auto& [name, values] : columns)
    kept.push_back(Column::numbers(name, {values->end() - rows, values->end()}));
  return Table(std::move(kept), source);
}

using Point = std::array<double, 3>;

Point lorenz_slope(const Point& p) {
  return {10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 * p[2] / 3};
}

Point moved(const Point& p, double time, const Point& slope) {
  return {p[0] + time * slope[0], p[1] + time * slope[1], p[2] + time * slope[2]};
}

Point runge_kutta(const Point& p, double step) {
  const Point a = lorenz_slope(p);
  const Point b = lorenz_slope(moved(p, step / 2, a));
  const Point c = lorenz_slope(moved(p, step / 2, b));
  const Point d = lorenz_slope(moved(p, step, c));
  return moved(moved(moved(moved(p, step / 6, a), step / 3, b), step / 3, c), step / 6, d);
}

}  // namespace

Table generate_friedman(Index rows, const FriedmanOptions& options) {
  check_rows(rows);
  if (options.inputs < 5) {
    fail<UsageError>("friedman needs at least 5 inputs, not {}", options.inputs);
  }
  if (!std::isfinite(options.noise) || options.noise < 0) {
    fail<UsageError>("the noise must be a number from 0 up, not {}", options.noise);
  }
  std::vector<std::vector<double>> values(options.inputs + 1, std::vector<double>(rows));
  for (Index row = 0; row < rows; ++row) {
    Stream stream(options.seed, Purpose::generator, options.first_row + row);
    const double noise = options.noise * stream.normal();
    for (Index col = 0; col < options.inputs; ++col) values[col][row] = stream.uniform();
    const auto x = [&](int i) { return values[i - 1][row]; };
    values.back()[row] = 10 * std::sin(std::numbers::pi * x(1) * x(2)) +
                         20 * (x(3) - 0.5) * (x(3) - 0.5) + 10 * x(4) + 5 * x(5) + noise;
  }
  const auto column = [&](Index col) {
    return Column::numbers(col < options.inputs ? fmt::format("x{}", col + 1) : "y",
                           std::move(values[col]));
  };
  return Table(vector_of(options.inputs + 1, column), "friedman");
}

Table generate_narma10(Index rows, std::uint64_t seed) {
  constexpr Index kOrder = 10;
  constexpr Index kBack = 200;
  check_rows(rows);
  Stream stream(seed, Purpose::generator, 0);
  Values u(rows + kBack);
  Values y(u.size());
  for (Index t = 0; t < std::ssize(u); ++t) {
    u[t] = stream.uniform(0, 0.5);
    if (t < kOrder) continue;
    double sum = 0;
    for (Index k = 1; k <= kOrder; ++k) sum += y[t - k];
    y[t] = 0.3 * y[t - 1] + 0.05 * y[t - 1] * sum + 1.5 * u[t - 9] * u[t] + 0.1;
    if (y[t] > 1.3) t = std::max<Index>(t - kBack, -1);  // it is about to diverge
  }
  return last_rows("narma10", rows, {{"u", &u}, {"y", &y}});
}

Table generate_mackey_glass(Index rows, std::uint64_t seed, Index delay) {
  constexpr Index kSubsteps = 10;
  constexpr Index kDiscarded = 1000;
  check_rows(rows);
  if (delay < 1 || delay > 1000)
    fail<UsageError>("the delay must be from 1 to 1000, not {}", delay);
  Stream stream(seed, Purpose::generator, 0);
  Values history(kSubsteps * delay);
  for (double& value : history) value = stream.uniform(1.1, 1.3);
  Values y(rows + kDiscarded);
  double now = 1.2;
  for (Index t = 0; t < kSubsteps * std::ssize(y); ++t) {
    const double past = std::exchange(history[t % std::ssize(history)], now);
    now += (0.2 * past / (1 + std::pow(past, 10)) - 0.1 * now) / kSubsteps;
    y[t / kSubsteps] = now;
  }
  return last_rows("mackey-glass", rows, {{"y", &y}});
}

Table generate_lorenz(Index rows, std::uint64_t seed) {
  constexpr Index kDiscarded = 1000;
  check_rows(rows);
  Stream stream(seed, Purpose::generator, 0);
  Point point = {stream.uniform(1, 10), stream.uniform(1, 10), stream.uniform(1, 10)};
  std::array<Values, 3> values;
  for (Index t = 0; t < rows + kDiscarded; ++t) {
    for (int substep = 0; substep < 4; ++substep) point = runge_kutta(point, 0.005);
    for (int k = 0; k < 3; ++k) values[k].push_back(point[k]);
  }
  return last_rows("lorenz", rows, {{"x", values.data()}, {"y", &values[1]}, {"z", &values[2]}});
}

Table generate_polynomial(Index rows, std::uint64_t seed, Index degree, Index delay) {
  check_rows(rows);
  if (degree < 0 || degree > 100)
    fail<UsageError>("the degree must be from 0 to 100, not {}", degree);
  if (delay < 1 || delay > 1000)
    fail<UsageError>("the delay must be from 1 to 1000, not {}", delay);
  Stream stream(seed, Purpose::generator, 0);
  Values u(rows + delay);
  Values y(u.size());
  for (double& value : u) value = stream.uniform(-1, 1);
  for (Index i = 0; i <= degree; ++i) {
    Stream coefficients(seed, Purpose::generator, i, 1);
    for (Index j = 0; i + j <= degree; ++j) {
      const double coefficient = coefficients.uniform(-1, 1);
      for (Index t = delay; t < std::ssize(u); ++t)
        y[t] += coefficient * std::pow(u[t], i) * std::pow(u[t - delay], j);
    }
  }
  return last_rows("polynomial", rows, {{"u", &u}, {"y", &y}});
}

}  // namespace randlearn
