#include "linalg/tridiagonal.h"

#include <cmath>

#include "linalg/blas_threads.h"
#include "linalg/fortran.h"
#include "linalg/reflect_kernel.h"

// As LAPACK's sytrd and ormtr, from the last row up.

namespace randlearn::linalg {

using fortran::lead;
using fortran::narrow;

namespace {

constexpr int kReduced = 32;  // rows at a time
constexpr int kFirst = 16;    // rows, in float64, or to leave the sweeps room beyond the diagonal
constexpr Index kCachedBytes = Index{16} << 20;  // of a triangle that is worth sweeping
constexpr int kApplied = 64;                     // reflectors at a time

}  // namespace

template <class T>
Tridiagonal<T>::Tridiagonal(Context& context, View<T> lower)
    : reflectors_(lower), diagonal_(lower.rows), beside_(lower.rows), tau_(lower.rows) {
  reduce(context, lower.rows);
}

template <class T>
Tridiagonal<T>::Tridiagonal(Context& context, View<double> lower, View<T> storage)
    : reflectors_(storage), diagonal_(lower.rows), beside_(lower.rows), tau_(lower.rows) {
  Index left = lower.rows;
  if (left > 2 * kReduced) {
    reduce_panel(lower, kFirst);
    left -= kFirst;
  }
  for (Index i = 0; i < lower.rows; ++i)
    convert(lower.row_range(i, 1).col_range(0, i + 1), storage.row_range(i, 1));
  reduce(context, left);
}

// The last rows of `a`, which is what is left to do.
template <class T>
template <class U>
void Tridiagonal<T>::reduce_panel(View<U> a, int rows) {
  const int n = narrow(a.rows);
  const int rest = n - rows;
  const Array<U> work(rows + 2, n);
  U* beside = work.row(rows);
  U* tau = work.row(rows + 1);
  fortran::latrd<U>("U", n, rows, a.data, lead(a), beside, tau, work.data, n, 1);
  fortran::syr2k<U>("U", "N", rest, rows, -1, a.row(rest), lead(a), work.data, n, 1, a.data,
                    lead(a), 1, 1);
  for (int j = rest; j < n; ++j) {
    diagonal_[j] = a(j, j);
    beside_[j - 1] = beside[j - 1];
    tau_[j - 1] = static_cast<T>(tau[j - 1]);
  }
}

// The rows of `a` from `rest` on. Each sweep applies one reflection, and prepares the next.
template <class T>
void Tridiagonal<T>::reduce_by_sweeps(Context& context, View<T> a, Index rest) {
  const auto vectors = Array<T>::zeros(4 + context.threads(), round_up(a.rows, 16));
  T* v = vectors.row(0);
  T* w = vectors.row(1);
  T* next = vectors.row(2);
  T* diagonal = vectors.row(3);
  for (Index i = 0; i < a.rows; ++i) diagonal[i] = a(i, i);
  for (Index n = a.rows - 1; n >= rest - 1; --n) {
    if (n % 64 == 0) context.report("factorising", 1 - std::pow(n, 3) / std::pow(a.stride, 3));
    T* row = a.row(n);
    add_multiple(-v[n], w, row, n);
    add_multiple(-w[n], v, row, n);
    diagonal[n] -= 2 * v[n] * w[n];
    T tau = 0;
    if (n >= rest) {
      T last = row[n - 1];
      fortran::larfg<T>(narrow(n), last, row, 1, tau);
      row[n - 1] = 1;
      std::copy_n(row, n, next);
      diagonal_[n] = diagonal[n];
      beside_[n - 1] = last;
      tau_[n - 1] = tau;
    }

    const Index tasks = std::min<Index>(context.threads(), 1 + n * n / 65536);
    context.pool().run(tasks, [&](Index task, int /*worker*/) {
      std::fill_n(vectors.row(4 + task), n, T{0});
      reflect_bands<T>(a.corner(n, n), task, tasks, {v, w, next}, vectors.row(4 + task));
    });
    for (Index i = 0; i < n; ++i) {
      diagonal[i] -= 2 * v[i] * w[i];
      w[i] = tau * diagonal[i] * next[i];
    }
    for (Index task = 0; task < tasks; ++task) add_multiple(tau, vectors.row(4 + task), w, n);
    std::swap(v, next);
    add_multiple(-tau / 2 * dot(w, v, n), v, w, n);
  }
  for (Index i = 0; i < rest; ++i) a(i, i) = diagonal[i];
}

template <class T>
void Tridiagonal<T>::reduce(Context& context, Index left) {
  const View<T> a = reflectors_;
  rounded_ = left;
  const auto is_large = [&] { return left * left * Index{sizeof(T)} / 2 > kCachedBytes; };
  if (is_large()) {
    const BlasThreads threads(context.threads(), 2 * std::pow(left, 3));
    for (; is_large(); left -= kReduced) {
      context.report("factorising", 1 - std::pow(left, 3) / std::pow(a.rows, 3));
      reduce_panel(a.corner(left, left), kReduced);
    }
  }
  if (left > 2 * kReduced) {
    if (left == a.rows) {
      reduce_panel(a, kFirst);
      left -= kFirst;
    }
    reduce_by_sweeps(context, a.corner(left, left), kFirst);
    left = kFirst;
  }
  const Array<T> last(2, left);
  int info = 0;
  fortran::sytd2<T>("U", narrow(left), a.data, lead(a), last.row(0), last.row(1), tau_.data(), info,
                    1);
  fortran::check(info, "sytd2");
  std::copy_n(last.row(0), left, diagonal_.begin());
  std::copy_n(last.row(1), left - 1, beside_.begin());

  blocks_ = Array<T>(round_up(a.rows - 1, kApplied), kApplied);
  ThreadPool serial(1);
  (a.rows > 4 * kApplied ? context.pool() : serial)
      .run_ranges(a.rows - 1, kApplied, [&](Index first, Index width, int /*worker*/) {
        fortran::larft<T>("B", "C", narrow(first + width), narrow(width), a.row(first + 1), lead(a),
                          &tau_[first], blocks_.row(first), kApplied, 1, 1);
      });
}

template <class T>
void Tridiagonal<T>::turn(Context& context, View<T> rows, bool forwards) const {
  const Index count = reflectors_.rows - 1;
  const Index panels = ceil_div(count, kApplied);
  const Index grain = std::clamp<Index>(ceil_div(rows.rows, context.threads()), 48, 512);
  const Index round = grain * context.threads();
  for (Index start = 0; start < rows.rows; start += round) {
    context.report("factorising", static_cast<double>(start) / static_cast<double>(rows.rows));
    context.pool().run_ranges(
        std::min(round, rows.rows - start), grain, [&](Index row, Index height, int /*worker*/) {
          const Array<T> work(height, kApplied);
          for (Index panel = 0; panel < panels; ++panel) {
            const Index first = (forwards ? panels - 1 - panel : panel) * kApplied;
            const Index width = std::min<Index>(kApplied, count - first);
            fortran::larfb<T>(
                "L", forwards ? "T" : "N", "B", "C", narrow(first + width), narrow(height),
                narrow(width), reflectors_.row(first + 1), lead(reflectors_), blocks_.row(first),
                kApplied, rows.row(start + row), lead(rows), work.data, narrow(height), 1, 1, 1, 1);
          }
        });
  }
}

template <class T>
double Tridiagonal<T>::rounded_norm() const {
  return std::sqrt(dot(diagonal_.data(), diagonal_.data(), rounded_) +
                   2 * dot(beside_.data(), beside_.data(), rounded_ - 1));
}

template <class T>
double Tridiagonal<T>::smallest_eigenvalue() const {
  const auto all_above = [&](double shift) {
    double pivot = diagonal_[0] - shift;
    for (std::size_t j = 1; j < diagonal_.size() && pivot > 0; ++j)
      pivot = diagonal_[j] - shift - beside_[j - 1] * beside_[j - 1] / pivot;
    return pivot > 0;
  };
  double high = std::ranges::min(diagonal_);
  double low = high - 2 * std::sqrt(dot(beside_.data(), beside_.data(), std::ssize(beside_)));
  for (int step = 0; step < 64; ++step)
    (all_above((low + high) / 2) ? low : high) = (low + high) / 2;
  return low;
}

template class Tridiagonal<float>;
template class Tridiagonal<double>;

}  // namespace randlearn::linalg
