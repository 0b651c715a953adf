#pragma once

// cuBLAS and cuSOLVER on row-major device matrices. It mirrors src/linalg.

#include <climits>
#include <vector>

#include "backend/cuda/card.h"
#include "backend/cuda/lane.h"
#include "core/fail.h"

// To these libraries, a row-major matrix is its own transpose: so the operands swap, as do the
// triangles. With beta = 0, they do not read the output.

namespace randlearn::cuda {

inline int narrow(Index size) {
  if (size > INT_MAX) fail<DeviceError>("a matrix side of {} is too long for cuBLAS", size);
  return static_cast<int>(size);
}

template <class V>
int lead(const V& view) {
  return narrow(std::max<Index>(view.stride, 1));
}

template <class T>
constexpr T kOne = 1;
template <class T>
constexpr T kZero = 0;
template <class T>
constexpr cudaDataType kType = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;

// The compute type is an argument of this call, so TF32 never leaks into another.
template <class T>
void gemm(Lane& lane, cublasOperation_t op_a, In<T> a, cublasOperation_t op_b, In<T> b, View<T> c,
          bool coarse) {
  const OnCard on_card;
  const Index depth = op_a == CUBLAS_OP_N ? a.cols : a.rows;
  const cublasComputeType_t compute = form_for<T>(
      std::pair(coarse ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F));
  check(cublasGemmEx(lane.blas(), op_b, op_a, narrow(c.cols), narrow(c.rows), narrow(depth),
                     &kOne<T>, b.data, kType<T>, lead(b), a.data, kType<T>, lead(a), &kZero<T>,
                     c.data, kType<T>, lead(c), compute, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

/// c = a · bᵀ. With `coarse`, float32 operands may be rounded to TF32.
template <class T>
void multiply_nt(Lane& lane, In<T> a, In<T> b, View<T> c, bool coarse = false) {
  gemm<T>(lane, CUBLAS_OP_N, a, CUBLAS_OP_T, b, c, coarse);
}

/// c = aᵀ · b
template <class T>
void multiply_tn(Lane& lane, In<T> a, In<T> b, View<T> c) {
  gemm<T>(lane, CUBLAS_OP_T, a, CUBLAS_OP_N, b, c, false);
}

/// The lower triangle of c = aᵀ · a.
template <class T>
void gram_lower(Lane& lane, In<T> a, View<T> c) {
  const OnCard on_card;
  check(form_for<T>(std::pair(&cublasSsyrk, &cublasDsyrk))(
            lane.blas(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, narrow(a.cols), narrow(a.rows),
            &kOne<T>, a.data, lead(a), &kZero<T>, c.data, lead(c)),
        "cublas<t>syrk");
}

/// c = a · aᵀ, exactly. Tensor cores take this layout, with sides that are multiples of 16.
inline void multiply_bytes(Lane& lane, In<std::int8_t> a, View<std::int32_t> c) {
  const OnCard on_card;
  check(cublasGemmEx(lane.blas(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(a.rows), narrow(a.rows),
                     narrow(a.cols), &kOne<std::int32_t>, a.data, CUDA_R_8I, lead(a), a.data,
                     CUDA_R_8I, lead(a), &kZero<std::int32_t>, c.data, CUDA_R_32I, lead(c),
                     CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

/// c = a · lowerᵀ. Unlike BLAS's, this trmm has an output of its own.
template <class T>
void multiply_triangular(Lane& lane, In<T> a, In<T> lower, View<T> c) {
  const OnCard on_card;
  check(form_for<T>(std::pair(&cublasStrmm, &cublasDtrmm))(
            lane.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T,
            CUBLAS_DIAG_NON_UNIT, narrow(a.cols), narrow(a.rows), &kOne<T>, lower.data, lead(lower),
            a.data, lead(a), c.data, lead(c)),
        "cublas<t>trmm");
}

/// Replaces a symmetric matrix, given by its lower triangle, with its eigenvectors in rows.
/// `values` is one row, and rises. `status` is one cell, which is 0 on success.
template <class T>
void eigen(Lane& lane, View<T> matrix, View<T> values, View<int> status) {
  const OnCard on_card;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXsyevd_bufferSize(lane.solver(), lane.solver_params(), CUSOLVER_EIG_MODE_VECTOR,
                                    CUBLAS_FILL_MODE_UPPER, matrix.rows, kType<T>, matrix.data,
                                    matrix.stride, kType<T>, values.data, kType<T>, &device_bytes,
                                    &host_bytes),
        "cusolverDnXsyevd_bufferSize");
  const std::shared_ptr<void> device_work = lane.allocate(device_bytes);
  std::vector<char> host_work(host_bytes);
  check(cusolverDnXsyevd(lane.solver(), lane.solver_params(), CUSOLVER_EIG_MODE_VECTOR,
                         CUBLAS_FILL_MODE_UPPER, matrix.rows, kType<T>, matrix.data, matrix.stride,
                         kType<T>, values.data, kType<T>, device_work.get(), device_bytes,
                         host_work.data(), host_bytes, status.data),
        "cusolverDnXsyevd");
  lane.wait();  // it may still use host_work
}

}  // namespace randlearn::cuda
