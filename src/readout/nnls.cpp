#include "readout/nnls.h"

#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "linalg/factor.h"

namespace randlearn {
namespace {

constexpr double kRounding = 1e-15;

double dot(const double* a, const double* b, Index count) {
  return std::inner_product(a, a + count, b, 0.0);
}

// The free columns are kept upper triangular by rotations of all columns and of b. What lies below
// that triangle is then the part of a column, or of b, that the free ones do not explain, and
// gradients come from there without cancellation.
class ActiveSet {
 public:
  explicit ActiveSet(In<double> columns)
      : columns_(converted<double>(columns)), size_(columns.rows - 1), x_(size_) {
    for (Index j = 0; j <= size_; ++j) {
      norms_.push_back(std::sqrt(dot(columns.row(j), columns.row(j), columns.cols)));
    }
  }

  [[nodiscard]] const std::vector<double>& solution() const { return x_; }

  // Frees the unknown along which the error falls fastest. False at the optimum.
  bool free_best() {
    const Index used = std::ssize(free_);
    const Index rest = columns_.cols - used;
    const double* residual = columns_.row(size_) + used;
    Index best = -1;
    double steepest = 0;
    for (Index j = 0; j < size_; ++j) {
      const double* column = columns_.row(j) + used;
      const double length = std::sqrt(dot(column, column, rest));
      const double gradient = dot(column, residual, rest);
      const bool counts =
          length > 100 * kRounding * norms_[j] && gradient > kRounding * length * norms_[size_];
      if (counts && gradient > steepest) {
        steepest = gradient;
        best = j;
      }
    }
    if (best < 0) return false;
    for (Index at = columns_.cols - 1; at > used; --at) rotate_away(best, at);
    free_.push_back(best);
    return true;
  }

  // Moves towards the least-squares solution on the free set, and fixes each unknown that reaches
  // zero on the way.
  void descend() {
    for (;;) {
      const std::vector<double> target = solve_free();
      double step = 1;
      Index blocking = -1;
      for (Index i = 0; i < std::ssize(free_); ++i) {
        const double now = x_[free_[i]];
        const double reach = now > 0 ? now / (now - target[i]) : 0;
        if (target[i] > 0 || reach > step) continue;
        step = reach;
        blocking = i;
      }
      for (Index i = 0; i < std::ssize(free_); ++i) {
        x_[free_[i]] = std::lerp(x_[free_[i]], target[i], step);
      }
      if (blocking < 0) return;
      x_[free_[blocking]] = 0;
      free_.erase(free_.begin() + blocking);
      for (Index i = blocking; i < std::ssize(free_); ++i) rotate_away(free_[i], i + 1);
    }
  }

 private:
  // Zeroes coordinate `at` of one column, by a rotation with the coordinate before it.
  void rotate_away(Index column, Index at) {
    if (columns_(column, at) == 0) return;
    const double length = std::hypot(columns_(column, at - 1), columns_(column, at));
    const double cosine = columns_(column, at - 1) / length;
    const double sine = columns_(column, at) / length;
    for (Index j = 0; j <= size_; ++j) {
      const double upper = columns_(j, at - 1);
      columns_(j, at - 1) = cosine * upper + sine * columns_(j, at);
      columns_(j, at) = cosine * columns_(j, at) - sine * upper;
    }
    columns_(column, at) = 0;
  }

  [[nodiscard]] std::vector<double> solve_free() const {
    std::vector<double> values(columns_.row(size_), columns_.row(size_) + free_.size());
    for (Index i = std::ssize(free_) - 1; i >= 0; --i) {
      values[i] /= columns_(free_[i], i);
      for (Index above = 0; above < i; ++above) {
        values[above] -= values[i] * columns_(free_[i], above);
      }
    }
    return values;
  }

  Array<double> columns_;  // one in each row, and b last
  Index size_;
  std::vector<double> x_;
  std::vector<double> norms_;
  std::vector<Index> free_;
};

}  // namespace

void TallProblem::add(Context& context, View<double> columns) {
  linalg::qr_update(context, factor_, columns);
}

void TallProblem::add(Context& context, const TallProblem& other) {
  add(context, converted<double>(other.factor_));
}

std::vector<double> TallProblem::solve_non_negative(Context& context) const {
  ActiveSet set(factor_);
  for (Index step = 0; set.free_best(); ++step) {
    if (step > 30 * factor_.rows) fail<Error>("non-negative least squares did not converge");
    context.report("combining", 1);
    set.descend();
  }
  return set.solution();
}

}  // namespace randlearn
