#include "features/reservoir/spectral.h"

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

// From the Krylov space of a unit vector, by Arnoldi's method.
double ritz_radius(const SparseSquare& matrix, double leak, const Vector& start) {
  const Array<double> basis(kKrylov + 1, std::ssize(start));
  const auto small = Array<double>::zeros(kKrylov + 1, kKrylov);
  std::copy(start.begin(), start.end(), basis.data);
  Index size = 0;
  for (bool open = true; open && size < kKrylov; ++size) {
    double* next = basis.row(size + 1);
    apply(matrix, leak, basis.row(size), next);
    const double length = std::sqrt(dot(next, next, basis.cols));
    for (Index k = 0; k < 2 * (size + 1); ++k) {  // twice, to stay orthogonal
      const double along = dot(next, basis.row(k % (size + 1)), basis.cols);
      add_multiple(-along, basis.row(k % (size + 1)), next, basis.cols);
      small(k % (size + 1), size) += along;
    }
    small(size + 1, size) = normalise(next, basis.cols);
    open = small(size + 1, size) > 1e-9 * length;
  }
  return linalg::largest_eigenvalue_size(small.corner(size, size));
}

// Many eigenvalues of a random matrix lie near its radius. Powers thin them out until a small
// Krylov space holds all that are left, complex pairs too.
std::optional<double> iterated_radius(const SparseSquare& matrix, double leak) {
  Vector now = random_direction(std::ssize(matrix));
  Vector next(now.size());
  double last = -1;
  for (int round = 0; round < 60; ++round) {
    for (int step = 0; step < 150; ++step) {
      apply(matrix, leak, now.data(), next.data());
      std::swap(now, next);
      if (normalise(now.data(), std::ssize(now)) == 0) return 0;
    }
    const double radius = ritz_radius(matrix, leak, now);
    if (std::abs(radius - last) < 1e-7 * radius) return radius;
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
