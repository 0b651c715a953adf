#include "randlearn/kernel.h"

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "features/projection/rows.h"
#include "linalg/blas.h"
#include "linalg/blas_threads.h"

namespace randlearn {
namespace {

// Each row as [x | 1] / √(r + 1 + x · x), so that the arcsine's argument is a plain product.
struct Lifted {
  Lifted(ThreadPool& pool, const Matrix& matrix, const ArcsineOptions& options)
      : rows(matrix.rows(), matrix.cols() + 1) {
    checked_shape(rows_of(matrix));
    const double largest = largest_magnitude(pool, rows_of(matrix));
    if (largest > 1e140)
      fail<DataError>("a value of {:.3g} is too large to square; standardise the rows", largest);
    for (Index i = 0; i < rows.rows; ++i) {
      const double* row = matrix.row(i).data();
      const double square = 1 + dot(row, row, matrix.cols());
      const double total = square + 1 / (2 * options.sigma * options.sigma);
      const double unit = 1 / std::sqrt(total);
      std::transform(row, row + matrix.cols(), rows.row(i),
                     [unit](double value) { return value * unit; });
      rows(i, matrix.cols()) = unit;
      factors.push_back(
          1 / std::sqrt(options.normalize ? std::asin(square / total) : std::numbers::pi / 2));
    }
  }

  Array<double> rows;
  std::vector<double> factors;
};

}  // namespace

Matrix arcsine_kernel(const Matrix& a, const Matrix& b, const ArcsineOptions& options) {
  if (a.cols() != b.cols())
    fail<UsageError>("the rows have {} and {} columns, but need as many", a.cols(), b.cols());
  if (!(options.sigma >= 1e-100 && options.sigma <= 1e100)) {
    fail<UsageError>("sigma must be a number from 1e-100 to 1e100, not {}", options.sigma);
  }
  Context context;
  const linalg::BlasSession session;
  const Lifted left(context.pool(), a, options);
  const Lifted right(context.pool(), b, options);
  Matrix kernel(a.rows(), b.rows());
  context.pool().run_ranges(a.rows(), 64, [&](Index first, Index count, int /*worker*/) {
    linalg::multiply_nt<double>(left.rows.row_range(first, count), right.rows,
                                view_of(kernel).row_range(first, count));
    for (Index i = first; i < first + count; ++i) {
      for (Index j = 0; j < b.rows(); ++j) {
        kernel(i, j) =
            std::asin(std::clamp(kernel(i, j), -1.0, 1.0)) * left.factors[i] * right.factors[j];
      }
    }
  });
  return kernel;
}

}  // namespace randlearn
