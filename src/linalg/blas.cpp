#include "linalg/blas.h"

#include "linalg/fortran.h"

// To Fortran, a row-major matrix is its own transpose: so the operands swap, as do the triangles.

namespace randlearn::linalg {

using fortran::lead;
using fortran::narrow;

namespace {

template <class T>
void gemm(const char* op_a, In<T> a, const char* op_b, In<T> b, View<T> c, bool add = false) {
  const Index depth = *op_a == 'N' ? a.cols : a.rows;
  fortran::gemm<T>(op_b, op_a, narrow(c.cols), narrow(c.rows), narrow(depth), 1, b.data, lead(b),
                   a.data, lead(a), add ? 1 : 0, c.data, lead(c), 1, 1);
}

}  // namespace

template <class T>
void multiply(In<T> a, In<T> b, View<T> c) {
  gemm<T>("N", a, "N", b, c);
}

template <class T>
void multiply_nt(In<T> a, In<T> b, View<T> c) {
  if (b.rows != 1 || a.cols == 0) return gemm<T>("N", a, "T", b, c);
  // gemm would repack all of `a` for this one vector.
  fortran::gemv<T>("T", narrow(a.cols), narrow(a.rows), 1, a.data, lead(a), b.data, 1, 0, c.data,
                   lead(c), 1);
}

template <class T>
void multiply_tn(In<T> a, In<T> b, View<T> c, bool add) {
  if (a.cols != 1 || a.rows == 0) return gemm<T>("T", a, "N", b, c, add);
  fortran::gemv<T>("N", narrow(b.cols), narrow(b.rows), 1, b.data, lead(b), a.data, lead(a),
                   add ? 1 : 0, c.data, 1, 1);
}

template <class T>
void gram_lower(In<T> a, View<T> c, bool add) {
  fortran::syrk<T>("U", "N", narrow(a.cols), narrow(a.rows), 1, a.data, lead(a), add ? 1 : 0,
                   c.data, lead(c), 1, 1);
}

template <class T>
void multiply_triangular(View<T> a, In<T> lower) {
  fortran::trmm<T>("L", "U", "T", "N", narrow(a.cols), narrow(a.rows), 1, lower.data, lead(lower),
                   a.data, lead(a), 1, 1, 1, 1);
}

template void multiply(In<float>, In<float>, View<float>);
template void multiply(In<double>, In<double>, View<double>);
template void multiply_nt(In<float>, In<float>, View<float>);
template void multiply_nt(In<double>, In<double>, View<double>);
template void multiply_tn(In<float>, In<float>, View<float>, bool);
template void multiply_tn(In<double>, In<double>, View<double>, bool);
template void gram_lower(In<float>, View<float>, bool);
template void gram_lower(In<double>, View<double>, bool);
template void multiply_triangular(View<float>, In<float>);
template void multiply_triangular(View<double>, In<double>);

}  // namespace randlearn::linalg
