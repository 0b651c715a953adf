#include "features/reservoir/spectral.h"

// Spectra 1.0 reads past the end of a vector if its smallest Ritz values tie in size. Eigen's
// checks of bounds then end that attempt.
#include <stdexcept>
#define eigen_assert(holds) ((holds) ? void() : throw std::logic_error(#holds))
#include <Spectra/GenEigsSolver.h>

#include <cmath>
#include <optional>
#include <utility>

#include "linalg/blas_threads.h"
#include "linalg/factor.h"
#include "random/stream.h"

namespace randlearn {
namespace {

using Vector = std::vector<double>;

constexpr Index kKrylov = 24;
constexpr double kTolerance = 1e-7;  // of the radius, as a share

void apply(const SparseSquare& matrix, double leak, const double* in, double* out) {
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    double sum = 0;
    for (const auto [node, weight] : matrix[i]) sum += weight * in[node];
    out[i] = leak * sum + (1 - leak) * in[i];
  }
}

// Returns the length that it had.
double normalise(double* values, Index count) {
  const double length = std::sqrt(dot(values, values, count));
  const double factor = length > 0 ? 1 / length : 0;
  for (Index i = 0; i < count; ++i) values[i] *= factor;
  return length;
}

Vector random_direction(Index count) {
  Vector values(count);
  Stream stream(0, Purpose::generator, 0);
  for (double& value : values) value = stream.uniform(-1, 1);
  normalise(values.data(), count);
  return values;
}

double dense_radius(const SparseSquare& matrix, double leak) {
  const auto dense = Array<double>::zeros(std::ssize(matrix), std::ssize(matrix));
  for (Index i = 0; i < dense.rows; ++i) {
    dense(i, i) = 1 - leak;
    for (const auto [node, weight] : matrix[i]) dense(i, node) += leak * weight;
  }
  return linalg::largest_eigenvalue_size(dense);
}

// What Spectra asks of a matrix.
struct LeakyProduct {
  using Scalar = double;
  [[nodiscard]] Index rows() const { return std::ssize(matrix); }
  void perform_op(const double* in, double* out) const { apply(matrix, leak, in, out); }

  const SparseSquare& matrix;
  double leak;
};

// NaN unless the Krylov space of `start` is enough to find it.
double ritz_radius(LeakyProduct product, const Vector& start) try {
  Spectra::GenEigsSolver solver(product, 1, kKrylov);
  solver.init(start.data());
  const bool found = solver.compute(Spectra::SortRule::LargestMagn, 2, kTolerance) > 0;
  return found ? std::abs(solver.eigenvalues()[0]) : NAN;
} catch (const std::logic_error&) {
  return NAN;
} catch (const std::runtime_error&) {
  return NAN;
}

// Many eigenvalues of a random matrix lie near its radius. Powers thin them out until a small
// Krylov space holds all that are left, complex pairs too.
std::optional<double> iterated_radius(const SparseSquare& matrix, double leak) {
  Vector now = random_direction(std::ssize(matrix));
  Vector next(now.size());
  double last = -1;
  for (int round = 0; round < 60; ++round) {
    double growth = 0;
    double before = 0;
    for (int step = 0; step < 150; ++step) {
      apply(matrix, leak, now.data(), next.data());
      std::swap(now, next);
      before = std::exchange(growth, normalise(now.data(), std::ssize(now)));
      if (growth == 0) return 0;
    }
    // An eigenvector, or any vector of a ring, grows by the radius at every step. Spectra loses its
    // orthogonality on the first, and does not converge on the second.
    const bool settled = std::abs(dot(now.data(), next.data(), std::ssize(now))) > 1 - 1e-13 ||
                         std::abs(growth - before) < 1e-13 * growth;
    const double radius = settled ? growth : ritz_radius({matrix, leak}, now);
    if (std::abs(radius - last) < kTolerance * radius) return radius;
    last = radius;
  }
  return std::nullopt;
}

struct Singular {
  double value = 0;
  Vector left;
  Vector right;
};

// Power steps from the last right vector.
void refine(const SparseSquare& matrix, Singular& top, int most_steps) {
  const Index size = std::ssize(matrix);
  top.left.resize(size);
  for (int step = 0; step < most_steps; ++step) {
    apply(matrix, 1, top.right.data(), top.left.data());
    normalise(top.left.data(), size);
    std::fill(top.right.begin(), top.right.end(), 0.0);
    for (Index i = 0; i < size; ++i) {
      for (const auto [node, weight] : matrix[i]) top.right[node] += weight * top.left[i];
    }
    const double last = std::exchange(top.value, normalise(top.right.data(), size));
    if (std::abs(top.value - last) <= 1e-11 * last) return;
  }
}

}  // namespace

double spectral_radius(const SparseSquare& matrix, double leak) {
  const linalg::BlasSession session;
  const std::optional<double> found =
      std::ssize(matrix) > 2 * kKrylov ? iterated_radius(matrix, leak) : std::nullopt;
  return found ? *found : dense_radius(matrix, leak);
}

double spectral_norm(const SparseSquare& matrix) {
  Singular top{.right = random_direction(std::ssize(matrix))};
  refine(matrix, top, 20000);
  return top.value;
}

// With u and v the top singular vectors, the gradient of the norm's logarithm in ln Dᵢ is
// uᵢ² − vᵢ². It jumps where two singular values meet, so the steps shrink.
double scaled_norm(const SparseSquare& matrix) {
  const Vector start = random_direction(std::ssize(matrix));
  SparseSquare scaled = matrix;
  SparseSquare best = matrix;
  double least = HUGE_VAL;
  Singular top{.right = start};
  for (int step = 0; step < 400; ++step) {
    add_multiple(0.2, start.data(), top.right.data(), std::ssize(start));
    refine(scaled, top, 40);
    if (top.value < least) {
      least = top.value;
      best = scaled;
    }
    Vector factors(start.size());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const double gradient = top.left[i] * top.left[i] - top.right[i] * top.right[i];
      factors[i] = std::exp(-gradient / std::sqrt(1 + step / 10.0));
    }
    for (std::size_t i = 0; i < factors.size(); ++i) {
      for (Wiring::Link& link : scaled[i]) link.weight *= factors[i] / factors[link.node];
    }
  }
  return std::min(spectral_norm(best), spectral_norm(matrix));
}

}  // namespace randlearn
