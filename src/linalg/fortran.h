#pragma once

// The BLAS and LAPACK routines in use, for src/linalg alone. They are declared here because the
// symbols may carry a prefix, and because not every BLAS comes with headers.

#include <cstddef>
#include <limits>

#include "core/array.h"
#include "core/fail.h"
#include "linalg/blas_threads.h"

#ifdef RANDLEARN_SCIPY_OPENBLAS
#define RANDLEARN_SYMBOL(name) scipy_##name
#else
#define RANDLEARN_SYMBOL(name) name
#endif

// Declares the single and double forms of a routine, and `name<T>` to choose between them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RANDLEARN_ROUTINE(name, ...)                           \
  template <class T>                                           \
  using name##_type = void(__VA_ARGS__);                       \
  extern "C" name##_type<float> RANDLEARN_SYMBOL(s##name##_);  \
  extern "C" name##_type<double> RANDLEARN_SYMBOL(d##name##_); \
  template <class T>                                           \
  constexpr Routine<name##_type<T>> name = {                   \
      form_for<T>(std::pair(&RANDLEARN_SYMBOL(s##name##_), &RANDLEARN_SYMBOL(d##name##_)))}
// NOLINTEND(bugprone-macro-parentheses)

namespace randlearn::fortran {

template <class Function>
struct Routine;

template <class... Arguments>
struct Routine<void(Arguments...)> {
  void operator()(Arguments... arguments) const {
    const linalg::BlasCall call;
    function(arguments...);
  }

  void (*function)(Arguments...);
};

// Fortran takes everything by reference, and then the length of each text argument.
using Flag = const char*;
using Int = const int&;
using Len = std::size_t;

RANDLEARN_ROUTINE(gemm, Flag, Flag, Int, Int, Int, const T&, const T*, Int, const T*, Int, const T&,
                  T*, Int, Len, Len);
RANDLEARN_ROUTINE(gemv, Flag, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*, Int,
                  Len);
RANDLEARN_ROUTINE(syrk, Flag, Flag, Int, Int, const T&, const T*, Int, const T&, T*, Int, Len, Len);
RANDLEARN_ROUTINE(syr2k, Flag, Flag, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*,
                  Int, Len, Len);
RANDLEARN_ROUTINE(trmm, Flag, Flag, Flag, Flag, Int, Int, const T&, const T*, Int, T*, Int, Len,
                  Len, Len, Len);
RANDLEARN_ROUTINE(trsm, Flag, Flag, Flag, Flag, Int, Int, const T&, const T*, Int, T*, Int, Len,
                  Len, Len, Len);
RANDLEARN_ROUTINE(trsv, Flag, Flag, Flag, Int, const T*, Int, T*, Int, Len, Len, Len);
RANDLEARN_ROUTINE(potrf, Flag, Int, T*, Int, int&, Len);
RANDLEARN_ROUTINE(latrd, Flag, Int, Int, T*, Int, T*, T*, T*, Int, Len);
RANDLEARN_ROUTINE(sytd2, Flag, Int, T*, Int, T*, T*, T*, int&, Len);
RANDLEARN_ROUTINE(stedc, Flag, Int, T*, T*, T*, Int, T*, Int, int*, Int, int&, Len);
RANDLEARN_ROUTINE(larfg, Int, T&, T*, Int, T&);
RANDLEARN_ROUTINE(larft, Flag, Flag, Int, Int, const T*, Int, const T*, T*, Int, Len, Len);
RANDLEARN_ROUTINE(larfb, Flag, Flag, Flag, Flag, Int, Int, Int, const T*, Int, const T*, Int, T*,
                  Int, T*, Int, Len, Len, Len, Len);
RANDLEARN_ROUTINE(tpqrt, Int, Int, Int, Int, T*, Int, T*, Int, T*, Int, T*, int&);
RANDLEARN_ROUTINE(geev, Flag, Flag, Int, T*, Int, T*, T*, T*, Int, T*, Int, T*, Int, int&, Len,
                  Len);
RANDLEARN_ROUTINE(gesdd, Flag, Int, Int, T*, Int, T*, T*, Int, T*, Int, T*, Int, int*, int&, Len);

/// A size as LAPACK's 32-bit integer. Rows come in blocks, so only a very wide layer can fail.
inline int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    fail<UsageError>("the layer is too wide to factorise; lower `n_neurons`, or set `sketch_size`");
  }
  return static_cast<int>(size);
}

/// A view's stride as a leading dimension, which must be positive even for an empty matrix.
template <class V>
int lead(const V& view) {
  return narrow(view.stride > 0 ? view.stride : 1);
}

inline void check(int info, const char* routine) {
  if (info != 0) fail<SolverError>("LAPACK's {} failed with status {}", routine, info);
}

}  // namespace randlearn::fortran
