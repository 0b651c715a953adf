#include "linalg/tridiagonal.h"

#include <cmath>

#include "linalg/blas_threads.h"
#include "linalg/fortran.h"

// LAPACK's sytrd and ormtr, a panel at a time.

namespace randlearn::linalg {

using fortran::lead;
using fortran::narrow;

namespace {

constexpr int kReduced = 32;  // rows at a time
constexpr int kApplied = 64;  // reflectors at a time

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
    reduce_panel(lower);
    left -= kReduced;
  }
  for (Index i = 0; i < lower.rows; ++i)
    convert(lower.row_range(i, 1).col_range(0, i + 1), storage.row_range(i, 1));
  reduce(context, left);
}

// The last rows of `a`, which is what is left to do.
template <class T>
template <class U>
void Tridiagonal<T>::reduce_panel(View<U> a) {
  const int n = narrow(a.rows);
  const int rest = n - kReduced;
  const Array<U> work(kReduced + 2, n);
  U* beside = work.row(kReduced);
  U* tau = work.row(kReduced + 1);
  fortran::latrd<U>("U", n, kReduced, a.data, lead(a), beside, tau, work.data, n, 1);
  fortran::syr2k<U>("U", "N", rest, kReduced, -1, a.row(rest), lead(a), work.data, n, 1, a.data,
                    lead(a), 1, 1);
  for (int j = rest; j < n; ++j) {
    diagonal_[j] = a(j, j);
    beside_[j - 1] = beside[j - 1];
    tau_[j - 1] = static_cast<T>(tau[j - 1]);
  }
}

template <class T>
void Tridiagonal<T>::reduce(Context& context, Index left) {
  const View<T> a = reflectors_;
  rounded_ = left;
  {
    const BlasThreads threads(context.threads(), 2 * std::pow(left, 3));
    for (; left > 2 * kReduced; left -= kReduced) {
      context.report("factorising", 1 - std::pow(left, 3) / std::pow(a.rows, 3));
      reduce_panel(a.corner(left, left));
    }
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
