#include "linalg/eigen.h"

#include "linalg/blas_threads.h"
#include "linalg/fortran.h"

// The three stages of LAPACK's syevd, called one by one. That lets a long factorisation report
// progress and be cancelled, and lets the last stage use wider panels and all our threads.

namespace randlearn::linalg {

using fortran::lead;
using fortran::narrow;

namespace {

constexpr std::string_view kStage = "factorising";

template <class T>
struct Tridiagonal {
  std::vector<T> diagonal;
  std::vector<T> beside;
  std::vector<T> tau;  // with the reflectors, which stay in the matrix
};

template <class T>
Tridiagonal<T> tridiagonalise(Context& context, View<T> a) {
  constexpr int kPanel = 32;
  const int n = narrow(a.rows);
  Tridiagonal<T> t{std::vector<T>(n), std::vector<T>(n), std::vector<T>(n)};
  const Array<T> work(kPanel, n);
  int left = n;
  while (left > 2 * kPanel) {
    const double share = static_cast<double>(left) / n;
    context.report(kStage, 0.5 * (1 - share * share * share));
    fortran::latrd<T>("U", left, kPanel, a.data, lead(a), t.beside.data(), t.tau.data(), work.data,
                      n, 1);
    left -= kPanel;
    fortran::syr2k<T>("U", "N", left, kPanel, -1, a.row(left), lead(a), work.data, n, 1, a.data,
                      lead(a), 1, 1);
    for (int j = left; j < left + kPanel; ++j) t.diagonal[j] = a(j, j);
  }
  int info = 0;
  fortran::sytd2<T>("U", left, a.data, lead(a), t.diagonal.data(), t.beside.data(), t.tau.data(),
                    info, 1);
  fortran::check(info, "sytd2");
  return t;
}

template <class T>
void solve_tridiagonal(Tridiagonal<T>& t, View<T> vectors) {
  const Index n = vectors.rows;
  const Array<T> work(1, narrow(1 + 4 * n + n * n));
  std::vector<int> integer_work(3 + 5 * n);
  int info = 0;
  fortran::stedc<T>("I", narrow(n), t.diagonal.data(), t.beside.data(), vectors.data, lead(vectors),
                    work.data, narrow(work.cols), integer_work.data(),
                    narrow(std::ssize(integer_work)), info, 1);
  fortran::check(info, "stedc");
}

// Reflector j lies in row j + 1 of `a` and acts on the first j + 1 coordinates.
template <class T>
void apply_reflectors(Context& context, In<T> a, const std::vector<T>& tau, View<T> vectors) {
  constexpr int kPanel = 64;
  const Index count = a.rows - 1;
  const Array<T> factors(round_up(count, kPanel), kPanel);
  const Index grain = std::max<Index>(128, ceil_div(vectors.rows, context.threads()));
  ThreadPool serial(1);
  ThreadPool& pool = vectors.rows > grain ? context.pool() : serial;
  pool.run_ranges(count, kPanel, [&](Index first, Index width, int /*worker*/) {
    fortran::larft<T>("B", "C", narrow(first + width), narrow(width), a.row(first + 1), lead(a),
                      &tau[first], factors.row(first), kPanel, 1, 1);
  });
  const Array<T> work(vectors.rows, kPanel);
  for (Index first = 0; first < count; first += kPanel) {
    const double share = static_cast<double>(first) / static_cast<double>(count);
    context.report(kStage, 0.7 + 0.3 * share * share);
    const Index width = std::min<Index>(kPanel, count - first);
    pool.run_ranges(vectors.rows, grain, [&](Index row, Index rows, int /*worker*/) {
      fortran::larfb<T>("L", "N", "B", "C", narrow(first + width), narrow(rows), narrow(width),
                        a.row(first + 1), lead(a), factors.row(first), kPanel, vectors.row(row),
                        lead(vectors), work.row(row), narrow(rows), 1, 1, 1, 1);
    });
  }
}

}  // namespace

template <class T>
Eigen<T> eigen(Context& context, View<T> lower, double least) {
  Array<T> vectors(lower.rows, lower.rows);
  Tridiagonal<T> t;
  {
    const BlasThreads threads(context.threads(), 2 * std::pow(lower.rows, 3));
    t = tridiagonalise(context, lower);
    solve_tridiagonal<T>(t, vectors);
  }
  vectors.drop_rows(count_below(t.diagonal, least));
  apply_reflectors<T>(context, lower, t.tau, vectors);
  return {std::move(t.diagonal), std::move(vectors)};
}

template Eigen<float> eigen(Context&, View<float>, double);
template Eigen<double> eigen(Context&, View<double>, double);

}  // namespace randlearn::linalg
