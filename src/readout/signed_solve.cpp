#include "readout/signed_solve.h"

#include <cmath>

#include "core/fail.h"
#include "linalg/blas.h"
#include "linalg/factor.h"

namespace randlearn {
namespace {

// For x ≥ 0. It keeps the Cholesky factor of the system of the unknowns that are above zero.
class PositiveSolver {
 public:
  PositiveSolver(In<double> system, std::vector<double> b, std::vector<double> start)
      : a_(system), b_(std::move(b)), x_(std::move(start)), factor_(a_.rows, a_.rows) {
    for (Index j = 0; j < a_.rows; ++j) {
      if (!(x_[j] > 0 && admit(j))) x_[j] = 0;
    }
  }

  std::vector<double> solve(const Context& context) {
    descend();
    for (Index step = 0; step < 4 * a_.rows; ++step) {
      context.report("iterating", 0);
      const Index next = steepest();
      if (next < 0 || !admit(next)) break;
      descend();
      if (x_[next] == 0) break;  // its pull was rounding error
    }
    return x_;
  }

 private:
  [[nodiscard]] Index steepest() const {
    std::vector<double> pulls = b_;
    for (const Index j : active_) add_multiple(-x_[j], a_.row(j), pulls.data(), a_.cols);
    Index best = -1;
    double most = 1e-12 * dot(b_.data(), x_.data(), a_.cols);
    for (Index j = 0; j < a_.rows; ++j) {
      const double gain = pulls[j] * pulls[j] / a_(j, j);
      if (x_[j] == 0 && pulls[j] > 0 && gain > most) std::tie(best, most) = std::pair(j, gain);
    }
    return best;
  }

  void forward(double* values) const {
    for (Index i = 0; i < std::ssize(active_); ++i)
      values[i] = (values[i] - dot(factor_.row(i), values, i)) / factor_(i, i);
  }

  bool admit(Index j) {
    const Index size = std::ssize(active_);
    double* row = factor_.row(size);
    for (Index i = 0; i < size; ++i) row[i] = a_(j, active_[i]);
    forward(row);
    const double pivot = a_(j, j) - dot(row, row, size);
    if (!(pivot > 1e-14 * a_(j, j))) return false;
    row[size] = std::sqrt(pivot);
    active_.push_back(j);
    return true;
  }

  // The later rows move up, and rotations of neighbouring columns make them triangular again.
  void dismiss(Index place) {
    x_[active_[place]] = 0;
    active_.erase(active_.begin() + place);
    std::vector<std::pair<double, double>> turns;
    for (Index i = place; i < std::ssize(active_); ++i) {
      double* row = factor_.row(i);
      std::copy_n(factor_.row(i + 1), i + 2, row);
      for (Index k = place; k < i; ++k) {
        const auto [cosine, sine] = turns[k - place];
        const double first = row[k];
        row[k] = cosine * first + sine * row[k + 1];
        row[k + 1] = cosine * row[k + 1] - sine * first;
      }
      const double length = std::hypot(row[i], row[i + 1]);
      turns.emplace_back(row[i] / length, row[i + 1] / length);
      row[i] = length;
    }
  }

  // Towards the best values of the active unknowns. Each that reaches zero on the way goes.
  void descend() {
    for (;;) {
      const Index size = std::ssize(active_);
      std::vector<double> best(size);
      for (Index i = 0; i < size; ++i) best[i] = b_[active_[i]];
      forward(best.data());
      for (Index i = size - 1; i >= 0; --i)
        add_multiple(-(best[i] /= factor_(i, i)), factor_.row(i), best.data(), i);
      double step = 1;
      Index blocking = -1;
      for (Index i = 0; i < size; ++i) {
        const double now = x_[active_[i]];
        const double reach = now > 0 ? now / (now - best[i]) : 0;
        if (best[i] <= 0 && reach <= step) std::tie(step, blocking) = std::pair(reach, i);
      }
      for (Index i = 0; i < size; ++i)
        x_[active_[i]] = std::max(0.0, std::lerp(x_[active_[i]], best[i], step));
      if (blocking < 0) return;
      dismiss(blocking);
    }
  }

  View<const double> a_;
  std::vector<double> b_;
  std::vector<double> x_;
  Array<double> factor_;
  std::vector<Index> active_;
};

}  // namespace

void solve_signed(Context& context, In<double> lower, std::span<const double> b,
                  const Directions& directions, std::span<double> x) {
  std::vector<Index> free;
  std::vector<Index> bound;
  for (Index j = 0; j < lower.rows; ++j) {
    if (directions[j] != kNeither) (directions[j] == 0 ? free : bound).push_back(j);
  }
  const Index frees = std::ssize(free);
  const Index bounds = std::ssize(bound);
  const auto at = [&](Index i, Index j) { return lower(std::max(i, j), std::min(i, j)); };

  // Each bound unknown is turned so that it must not be negative. The last row is that of b.
  const Array<double> factor(frees, frees);
  const Array<double> coupling(bounds + 1, frees);
  for (Index i = 0; i < frees; ++i) {
    for (Index j = 0; j <= i; ++j) factor(i, j) = at(free[i], free[j]);
    for (Index j = 0; j < bounds; ++j)
      coupling(j, i) = directions[bound[j]] * at(bound[j], free[i]);
    coupling(bounds, i) = b[free[i]];
  }
  if (!linalg::cholesky(context, factor)) fail<SolverError>("no penalty gives a readout");
  linalg::solve_lower(context, factor, coupling);
  const Array<double> rest(bounds + 1, bounds + 1);
  linalg::multiply_nt<double>(coupling, coupling, rest);
  std::vector<double> pulls(bounds);
  std::vector<double> values(bounds);
  for (Index i = 0; i < bounds; ++i) {
    const int sign = directions[bound[i]];
    for (Index j = 0; j < bounds; ++j)
      rest(i, j) = sign * directions[bound[j]] * at(bound[i], bound[j]) - rest(i, j);
    pulls[i] = sign * b[bound[i]] - rest(bounds, i);
    values[i] = sign * x[bound[i]];
  }
  values = PositiveSolver(rest.corner(bounds, bounds), std::move(pulls), values).solve(context);

  std::ranges::fill(x, 0);
  for (Index i = 0; i < bounds; ++i) {
    x[bound[i]] = directions[bound[i]] * values[i];
    add_multiple(-values[i], coupling.row(i), coupling.row(bounds), frees);
  }
  linalg::solve_lower(context, factor, coupling.row_range(bounds, 1), true);
  for (Index i = 0; i < frees; ++i) x[free[i]] = coupling(bounds, i);
}

}  // namespace randlearn
