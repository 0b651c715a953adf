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

// Once woken, BLAS's threads spin for tens of milliseconds and slow ours down. That only pays for
// work of a few times that length.
int threads_for(const Context& context, double flops) {
  return flops > 2e9 ? context.threads() : 1;
}

double cube(Index n) { return std::pow(static_cast<double>(n), 3); }

}  // namespace

template <class T>
bool cholesky(Context& context, View<T> lower) {
  const BlasThreads threads(threads_for(context, cube(lower.rows) / 3));
  int info = 0;
  fortran::potrf<T>("U", narrow(lower.rows), lower.data, lead(lower), info, 1);
  return info == 0;
}

template <class T>
void cholesky_solve(In<T> factor, View<T> rows) {
  for (Index i = 0; i < rows.rows; ++i) {
    for (const char* op : {"T", "N"}) {
      fortran::trsv<T>("U", op, "N", narrow(factor.rows), factor.data, lead(factor), rows.row(i), 1,
                       1, 1, 1);
    }
  }
}

template <class T>
double smallest_eigenvalue(In<T> factor) {
  std::vector<T> x(factor.rows);
  for (Index i = 0; i < factor.rows; ++i) x[i] = static_cast<T>(std::sin(1 + i * i));
  const auto normalise = [&] {
    const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    for (T& value : x) value = static_cast<T>(value / norm);
    return norm;
  };
  double growth = normalise();
  for (int step = 0; step < 3; ++step) {
    cholesky_solve<T>(factor, view_of(x));
    growth = normalise();
  }
  return 1 / growth;
}

template <class T>
void invert_lower(Context& context, View<T> lower) {
  const BlasThreads threads(threads_for(context, cube(lower.rows) / 3));
  int info = 0;
  fortran::trtri<T>("U", "N", narrow(lower.rows), lower.data, lead(lower), info, 1, 1);
  fortran::check(info, "trtri");
}

void qr_update(Context& context, View<double> r_transposed, View<double> block_transposed) {
  const Index n = r_transposed.rows;
  const Index rows = block_transposed.cols;
  const BlasThreads threads(threads_for(context, 4 * static_cast<double>(rows * n * n)));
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
  const BlasThreads threads(threads_for(context, 20 * static_cast<double>(a.rows * a.cols * rank)));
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

template bool cholesky(Context&, View<float>);
template bool cholesky(Context&, View<double>);
template void cholesky_solve(In<float>, View<float>);
template void cholesky_solve(In<double>, View<double>);
template double smallest_eigenvalue<float>(In<float>);
template double smallest_eigenvalue<double>(In<double>);
template void invert_lower(Context&, View<float>);
template void invert_lower(Context&, View<double>);

}  // namespace randlearn::linalg
