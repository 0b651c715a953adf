#include "readout/descent.h"

#include <cmath>
#include <deque>

#include "linalg/factor.h"
#include "readout/ridge.h"
#include "readout/signed_solve.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

constexpr std::size_t kRememberedSteps = 20;
constexpr int kMostShortenings = 12;
constexpr int kMostFaces = 6;

double inner(const Matrix& a, const Matrix& b) {
  return dot(a.data(), b.data(), a.rows() * a.cols());
}

Matrix plus(Matrix a, double factor, const Matrix& b) {
  add_multiple(factor, b.data(), a.data(), a.rows() * a.cols());
  return a;
}

// A step, the change of the gradient over it, and that change times the preconditioner's inverse.
struct Secant {
  Matrix step;
  Matrix change;
  Matrix solved;
  double product = inner(step, change);
};

// The two loops of L-BFGS. By linearity, they need no solve but that of the gradient.
Matrix direction_of(const std::deque<Secant>& secants, Matrix gradient, Matrix solved) {
  std::vector<double> shares(secants.size());
  for (std::size_t i = secants.size(); i-- > 0;) {
    shares[i] = inner(secants[i].step, gradient) / secants[i].product;
    gradient = plus(std::move(gradient), -shares[i], secants[i].change);
    solved = plus(std::move(solved), -shares[i], secants[i].solved);
  }
  const double scale = secants.empty() ? 1
                                       : secants.back().product /
                                             inner(secants.back().change, secants.back().solved);
  Matrix direction = plus(Matrix(solved.rows(), solved.cols()), -scale, solved);
  for (std::size_t i = 0; i < secants.size(); ++i) {
    const double share = shares[i] + inner(secants[i].change, direction) / secants[i].product;
    direction = plus(std::move(direction), -share, secants[i].step);
  }
  return direction;
}

}  // namespace

Descent::Descent(Context& context, Directions directions)
    : context_(context), directions_(std::move(directions)) {
  if (!directions_.empty()) directions_.push_back(0);
}

double Descent::size() const { return std::min(std::abs(value(slope_, solution_)), ceiling_); }

void Descent::aim(Objective objective, Matrix solution, double ceiling) {
  ceiling_ = ceiling;
  objective_ = std::move(objective);
  face_ = solution_ = std::move(solution);
  slope_ = objective_(solution_);
}

void Descent::precondition(Array<double> curvature, double rounding) {
  curvature_ = std::move(curvature);
  double trace = 1e-300;
  for (Index j = 0; j < curvature_.rows; ++j) trace += curvature_(j, j);
  if (!std::isfinite(trace)) refuse_overflow();
  rounding_ = rounding * symmetric_norm(curvature_) * static_cast<double>(curvature_.rows) / trace;
}

// A penalty that would be lost in rounding is raised, which only shortens some steps.
Array<double> Descent::system() const {
  const Index last = curvature_.rows - 1;
  Array<double> lower = converted<double>(curvature_);
  for (Index j = 0; j <= last; ++j) {
    lower(j, j) += std::max({j < last ? penalty_ : 0, rounding_ * curvature_(j, j),
                             1e-20 * curvature_(last, last), 1e-150});
  }
  return lower;
}

bool Descent::is_held(Index output, Index feature) const {
  return !directions_.empty() && directions_[feature] != 0 && face_(output, feature) == 0;
}

Array<double> Descent::factor_for(Index output) const {
  Array<double> lower = system();
  for (Index i = 0; i < lower.rows; ++i) {
    if (!is_held(output, i)) continue;
    std::fill_n(lower.row(i), i, 0.0);
    for (Index below = i + 1; below < lower.rows; ++below) lower(below, i) = 0;
  }
  return linalg::cholesky(context_, lower) ? std::move(lower) : Array<double>();
}

Matrix Descent::gradient(const Slope& slope, const Matrix& at) const {
  Matrix whole = slope.gradient;
  for (Index k = 0; k < at.rows(); ++k)
    add_multiple(penalty_, at.row(k).data(), whole.row(k).data(), at.cols() - 1);
  return whole;
}

double Descent::value(const Slope& slope, const Matrix& at) const {
  double sum = slope.value;
  for (Index k = 0; k < at.rows(); ++k)
    sum += penalty_ / 2 * dot(at.row(k).data(), at.row(k).data(), at.cols() - 1);
  return sum;
}

// Near the end, the fall of the value is lost in rounding, but the slope still shows it.
bool Descent::step_along(const Matrix& direction) {
  const double before = value(slope_, solution_);
  const double rate = inner(gradient(slope_, solution_), direction);
  double length = 1;
  for (int tries = 0; tries < kMostShortenings && rate < 0; ++tries) {
    Matrix next = plus(solution_, length, direction);
    Slope there = objective_(next);
    ++passes_;
    const double rise = value(there, next) - before;
    if (rise <= 1e-4 * length * rate || (rise <= 1e-6 * std::abs(before) &&
                                         inner(gradient(there, next), direction) <= -0.8 * rate)) {
      solution_ = std::move(next);
      slope_ = std::move(there);
      return true;
    }
    const double parabola = -rate * length / (2 * (rise - rate * length));
    length *= parabola > 0.05 ? std::min(parabola, 0.5) : 0.05;
  }
  return false;
}

// One for all outputs, unless each has its own coefficients that are held.
std::vector<Array<double>> Descent::factorise() {
  std::vector<Array<double>> factors;
  while (std::ssize(factors) < (directions_.empty() ? 1 : solution_.rows())) {
    factors.push_back(factor_for(std::ssize(factors)));
    if (!factors.back().empty()) continue;
    if (!(rounding_ < 1)) refuse_overflow();
    rounding_ = 30 * rounding_ + 1e-15;
    factors.clear();
  }
  return factors;
}

bool Descent::iterate(double tolerance, int most_steps) {
  const std::vector<Array<double>> factors = factorise();
  std::deque<Secant> secants;
  std::optional<Secant> last;
  for (int step = 0; step < most_steps; ++step) {
    Matrix whole = gradient(slope_, solution_);
    for (Index j = 0; j < whole.rows() * whole.cols(); ++j) {
      if (is_held(j / whole.cols(), j % whole.cols())) whole.data()[j] = 0;
    }
    Matrix solved = whole;
    const Index each = solved.rows() / std::ssize(factors);
    for (Index k = 0; k < std::ssize(factors); ++k)
      linalg::cholesky_solve(factors[k], view_of(solved).row_range(k * each, each));
    if (last) {
      Secant secant{plus(solution_, -1, last->step), plus(whole, -1, last->change),
                    plus(solved, -1, last->solved)};
      if (secant.product > 0) secants.push_back(std::move(secant));
      if (secants.size() > kRememberedSteps) secants.pop_front();
    }
    const Matrix direction = direction_of(secants, whole, solved);
    const double promise = -inner(whole, direction) / 2;
    last = {solution_, std::move(whole), std::move(solved)};
    // A first step may be short only because the preconditioner is stale.
    const double least = (step == 0 ? 0.1 : 1) * tolerance * size();
    if (promise <= least || !step_along(direction)) return true;
  }
  return false;
}

// Moves to the best solution of the right signs, by the preconditioner. Returns whether other
// coefficients are zero than before.
bool Descent::keep_signs() {
  const Array<double> lower = system();
  const Matrix whole = gradient(slope_, solution_);
  Matrix best = solution_;
  bool allowed = true;
  for (Index k = 0; k < best.rows(); ++k) {
    const double* now = solution_.row(k).data();
    std::vector<double> b(lower.rows);
    for (Index i = 0; i < lower.rows; ++i) {
      b[i] += dot(lower.row(i), now, i + 1) - whole(k, i);
      add_multiple(now[i], lower.row(i), b.data(), i);
      allowed = allowed && directions_[i] * now[i] >= 0;
    }
    solve_signed(context_, lower, b, directions_, best.row(k));
  }
  if (allowed) {
    step_along(plus(best, -1, solution_));
  } else {
    slope_ = objective_(solution_ = std::move(best));
    ++passes_;
  }
  const auto alike = [](double a, double b) { return (a == 0) == (b == 0); };
  const bool same =
      std::equal(face_.data(), face_.data() + face_.rows() * face_.cols(), solution_.data(), alike);
  face_ = solution_;
  return !same;
}

bool Descent::run(double penalty, double tolerance, int most_steps) {
  penalty_ = penalty;
  if (directions_.empty()) return iterate(tolerance, most_steps);
  while (rounding_ < 1 && !linalg::cholesky(context_, system())) rounding_ = 30 * rounding_ + 1e-15;
  keep_signs();
  bool ended = false;
  for (int round = 0; round < kMostFaces; ++round) {
    const double before = value(slope_, solution_);
    ended = iterate(tolerance, most_steps);
    if (!keep_signs() || std::abs(before - value(slope_, solution_)) < 10 * tolerance * size())
      break;
  }
  return ended;
}

}  // namespace randlearn
