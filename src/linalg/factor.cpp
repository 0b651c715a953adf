#include "linalg/factor.h"

#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/blas_threads.h"
#include "linalg/eigen.h"
#include "linalg/fortran.h"

namespace randlearn::linalg {

using fortran::lead;
using fortran::narrow;

namespace {

double cube(Index n) { return std::pow(static_cast<double>(n), 3); }

}  // namespace

double largest_eigenvalue_size(View<double> a) {
  std::vector<double> real(a.rows);
  std::vector<double> imaginary(a.rows);
  std::vector<double> work(64 * (a.rows + 80));
  int info = 0;
  fortran::geev<double>("N", "N", narrow(a.rows), a.data, lead(a), real.data(), imaginary.data(),
                        nullptr, 1, nullptr, 1, work.data(), narrow(std::ssize(work)), info, 1, 1);
  fortran::check(info, "geev");
  double largest = 0;
  for (Index i = 0; i < a.rows; ++i) largest = std::max(largest, std::hypot(real[i], imaginary[i]));
  return largest;
}

// By panels, on our own threads.
bool cholesky(Context& context, View<double> lower) {
  const Index panel = lower.rows > 2000 ? 256 : 128;
  for (Index first = 0; first < lower.rows; first += panel) {
    context.report("factorising", 1 - cube(lower.rows - first) / cube(lower.rows));
    const Index width = std::min(panel, lower.rows - first);
    const Index next = first + width;
    const Index rest = lower.rows - next;
    const int step = lead(lower);
    int info = 0;
    fortran::potrf<double>("U", narrow(width), &lower(first, first), step, info, 1);
    if (info != 0) return false;
    context.pool().run_ranges(rest, panel, [&](Index row, Index count, int /*worker*/) {
      fortran::trsm<double>("L", "U", "T", "N", narrow(width), narrow(count), 1,
                            &lower(first, first), step, &lower(next + row, first), step, 1, 1, 1,
                            1);
    });
    // Bands of rows, the longest first.
    context.pool().run_ranges(rest, panel, [&](Index from_end, Index count, int /*worker*/) {
      const Index row = lower.rows - from_end - count;
      fortran::gemm<double>("T", "N", narrow(row - next), narrow(count), narrow(width), -1,
                            &lower(next, first), step, &lower(row, first), step, 1,
                            &lower(row, next), step, 1, 1);
      fortran::syrk<double>("U", "T", narrow(count), narrow(width), -1, &lower(row, first), step, 1,
                            &lower(row, row), step, 1, 1);
    });
  }
  return true;
}

void cholesky_solve(In<double> factor, View<double> rows) {
  for (Index i = 0; i < rows.rows; ++i) {
    for (const char* op : {"T", "N"}) {
      fortran::trsv<double>("U", op, "N", narrow(factor.rows), factor.data, lead(factor),
                            rows.row(i), 1, 1, 1, 1);
    }
  }
}

template <class T>
void solve_lower(Context& context, In<T> lower, View<T> rows, bool transposed) {
  const Index grain = std::clamp<Index>(ceil_div(rows.rows, context.threads()), 16, 256);
  context.pool().run_ranges(rows.rows, grain, [&](Index first, Index count, int /*worker*/) {
    fortran::trsm<T>("L", "U", transposed ? "N" : "T", "N", narrow(lower.rows), narrow(count), 1,
                     lower.data, lead(lower), rows.row(first), lead(rows), 1, 1, 1, 1);
  });
}

double smallest_eigenvalue(In<double> factor) {
  std::vector<double> x(factor.rows);
  for (Index i = 0; i < factor.rows; ++i) x[i] = std::sin(1 + i * i);
  const auto normalise = [&] {
    const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    for (double& value : x) value /= norm;
    return norm;
  };
  double growth = normalise();
  for (int step = 0; step < 3; ++step) {
    cholesky_solve(factor, view_of(x));
    growth = normalise();
  }
  return 1 / growth;
}

template <class T>
Array<T> inverse_of_lower(Context& context, In<T> lower) {
  const Index n = lower.rows;
  Array<T> inverse(n, n);
  // Each band of columns solves its own system, from its diagonal down.
  context.pool().run_ranges(n, 128, [&](Index first, Index width, int /*worker*/) {
    const View<T> band = inverse.row_range(first, n - first).col_range(first, width);
    for (Index i = 0; i < band.rows; ++i) std::fill_n(band.row(i), width, T{0});
    for (Index j = 0; j < width; ++j) band(j, j) = 1;
    fortran::trsm<T>("R", "U", "N", "N", narrow(width), narrow(band.rows), 1, &lower(first, first),
                     lead(lower), band.data, lead(band), 1, 1, 1, 1);
  });
  return inverse;
}

void qr_update(Context& context, View<double> r_transposed, View<double> block_transposed) {
  const Index n = r_transposed.rows;
  const Index rows = block_transposed.cols;
  const BlasThreads threads(context.threads(), 4 * static_cast<double>(rows * n * n));
  const int panel = narrow(std::min<Index>(n, 32));
  const Array<double> work(2, panel * n);
  int info = 0;
  fortran::tpqrt<double>(narrow(rows), narrow(n), 0, panel, r_transposed.data, lead(r_transposed),
                         block_transposed.data, lead(block_transposed), work.row(0), panel,
                         work.row(1), info);
  fortran::check(info, "tpqrt");
}

Svd svd(Context& context, View<double> a) {
  const Index rank = std::min(a.rows, a.cols);
  const BlasThreads threads(context.threads(), 20 * static_cast<double>(a.rows * a.cols * rank));
  Svd result{Array<double>(a.rows, rank), std::vector<double>(rank), Array<double>(rank, a.cols)};
  std::vector<int> integer_work(8 * rank);
  const auto call = [&](double* work, int size) {
    int info = 0;
    fortran::gesdd<double>("S", narrow(a.cols), narrow(a.rows), a.data, lead(a),
                           result.values.data(), result.right.data, lead(result.right),
                           result.left.data, lead(result.left), work, size, integer_work.data(),
                           info, 1);
    fortran::check(info, "gesdd");
  };
  narrow(4 * rank * rank + 7 * rank);  // the workspace query itself would overflow
  double size = 0;
  call(&size, -1);
  const Array<double> work(1, static_cast<Index>(size));
  call(work.data, narrow(work.cols));
  return result;
}

Array<double> leading_row_space(Context& context, View<double> a, Index count) {
  // The eigenvectors of a · aᵀ give the answer several times faster than an SVD, but their error
  // grows with the square of the condition number.
  const Array<double> outer(a.rows, a.rows);
  multiply_nt<double>(a, a, outer);
  const Eigen<double> small = eigen<double>(context, outer);
  const Index first = a.rows - count;
  if (!(small.values[first] > 1e-9 * small.values.back())) {
    return converted<double>(svd(context, a).right.row_range(0, count));
  }
  const View<double> leading = small.vectors.row_range(first, count);
  for (Index i = 0; i < count; ++i) {
    const double scale = 1 / std::sqrt(small.values[first + i]);
    for (Index j = 0; j < leading.cols; ++j) leading(i, j) *= scale;
  }
  Array<double> basis(count, a.cols);
  multiply<double>(leading, a, basis);
  return basis;
}

template void solve_lower(Context&, In<float>, View<float>, bool);
template void solve_lower(Context&, In<double>, View<double>, bool);
template Array<float> inverse_of_lower<float>(Context&, In<float>);
template Array<double> inverse_of_lower<double>(Context&, In<double>);

}  // namespace randlearn::linalg
