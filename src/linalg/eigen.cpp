#include "linalg/eigen.h"

#include "linalg/blas_threads.h"
#include "linalg/fortran.h"
#include "linalg/tridiagonal.h"

// The three stages of LAPACK's syevd, called one by one. That lets a long factorisation report
// progress and be cancelled, and lets the last stage use wider panels and all our threads.

namespace randlearn::linalg {

template <class T>
Eigen<T> eigen(Context& context, View<T> lower, double least) {
  using fortran::narrow;
  const Index n = lower.rows;
  const Tridiagonal<T> t(context, lower);
  std::vector<T> values(t.diagonal().begin(), t.diagonal().end());
  std::vector<T> beside(t.beside().begin(), t.beside().end());
  Array<T> vectors(n, n);
  {
    const BlasThreads threads(context.threads(), 2 * std::pow(n, 3));
    const Array<T> work(1, narrow(1 + 4 * n + n * n));
    std::vector<int> integer_work(3 + 5 * n);
    int info = 0;
    fortran::stedc<T>("I", narrow(n), values.data(), beside.data(), vectors.data,
                      fortran::lead(vectors), work.data, narrow(work.cols), integer_work.data(),
                      narrow(std::ssize(integer_work)), info, 1);
    fortran::check(info, "stedc");
  }
  vectors.drop_rows(count_below(values, least));
  t.from_basis(context, vectors);
  return {std::move(values), std::move(vectors)};
}

template Eigen<float> eigen(Context&, View<float>, double);
template Eigen<double> eigen(Context&, View<double>, double);

}  // namespace randlearn::linalg
