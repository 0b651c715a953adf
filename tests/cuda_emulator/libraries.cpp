// The calls in use, by their column-major definitions. Only alpha = 1 and beta = 0 are accepted.

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <bit>
#include <cstdint>

#include "emulator.h"
#include "linalg/eigen.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};

namespace {

using randlearn::Index;

// op(A), of `rows` × `cols`.
template <class T>
struct Operand {
  const void* data;
  Index rows;
  Index cols;
  Index lead;
  cublasOperation_t op = CUBLAS_OP_N;

  T& operator()(Index i, Index j) const {
    return static_cast<T*>(
        const_cast<void*>(data))[op == CUBLAS_OP_N ? i + j * lead : j + i * lead];
  }

  [[nodiscard]] bool valid() const {
    const Index height = op == CUBLAS_OP_N ? rows : cols;
    const Index width = op == CUBLAS_OP_N ? cols : rows;
    return height > 0 && width > 0 && lead >= height &&
           emulator::on_device(data, ((width - 1) * lead + height) * sizeof(T));
  }
};

// Cuts the mantissa to ten bits, which is the worst that TF32 can do.
float to_tf32(float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0xFFFFE000);
}
template <class T>
T to_tf32(T value) {
  return value;
}

enum class Form { full, tf32, upper_result, lower_left };

template <class T, class Factor = T>
cublasStatus_t product(cublasHandle_t handle, T alpha, T beta, Operand<Factor> a, Operand<Factor> b,
                       Operand<T> c, Form form) {
  if (alpha != 1 || beta != 0 || !a.valid() || !b.valid() || !c.valid()) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  emulator::enqueue(handle->stream, [=] {
    for (Index j = 0; j < c.cols; ++j) {
      for (Index i = 0; i < (form == Form::upper_result ? j + 1 : c.rows); ++i) {
        T sum = 0;
        for (Index k = 0; k < (form == Form::lower_left ? i + 1 : a.cols); ++k) {
          sum += form == Form::tf32 ? to_tf32(a(i, k)) * to_tf32(b(k, j)) : a(i, k) * b(k, j);
        }
        c(i, j) = sum;
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t eigen(cudaStream_t stream, Operand<T> a, Operand<T> values, int* info) {
  if (!a.valid() || !values.valid() || !emulator::on_device(info, sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  emulator::enqueue(stream, [a, values, info] {
    const randlearn::Array<T> lower(a.rows, a.rows);
    for (Index j = 0; j < a.rows; ++j) {
      for (Index i = 0; i <= j; ++i) lower(j, i) = a(i, j);
    }
    randlearn::Context context({{"n_jobs", 1}});
    const auto found = randlearn::linalg::eigen<T>(context, lower);
    for (Index j = 0; j < a.rows; ++j) {
      values(j, 0) = found.values[j];
      for (Index i = 0; i < a.rows; ++i) a(i, j) = found.vectors(j, i);
    }
    *info = 0;
  });
  return CUSOLVER_STATUS_SUCCESS;
}

constexpr std::size_t kWorkBytes = 1000;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter,bugprone-macro-parentheses)

#define HANDLE(Status, Type, create, destroy) \
  Status create(Type** handle) {              \
    emulator::require_card();                 \
    *handle = new Type();                     \
    return {};                                \
  }                                           \
  Status destroy(Type* handle) {              \
    delete handle;                            \
    return {};                                \
  }

HANDLE(cublasStatus_t, cublasContext, cublasCreate, cublasDestroy)
HANDLE(cusolverStatus_t, cusolverDnContext, cusolverDnCreate, cusolverDnDestroy)
HANDLE(cusolverStatus_t, cusolverDnParams, cusolverDnCreateParams, cusolverDnDestroyParams)

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                            int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  if (compute == CUBLAS_COMPUTE_32I) {
    if (a_type != CUDA_R_8I || b_type != CUDA_R_8I || c_type != CUDA_R_32I || op_a != CUBLAS_OP_T ||
        op_b != CUBLAS_OP_N || (m | k | lda | ldb | ldc) % 4 != 0)
      return CUBLAS_STATUS_NOT_SUPPORTED;
    return product<int, std::int8_t>(handle, *static_cast<const int*>(alpha),
                                     *static_cast<const int*>(beta), {a, m, k, lda, op_a},
                                     {b, k, n, ldb, op_b}, {c, m, n, ldc}, Form::full);
  }
  const cudaDataType type = compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F;
  if (a_type != type || b_type != type || c_type != type) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto run = [&]<class T>(T /*tag*/) {
    return product<T>(handle, *static_cast<const T*>(alpha), *static_cast<const T*>(beta),
                      {a, m, k, lda, op_a}, {b, k, n, ldb, op_b}, {c, m, n, ldc},
                      compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? Form::tf32 : Form::full);
  };
  return type == CUDA_R_64F ? run(0.0) : run(0.0F);
}

// syrk: the upper part of C = A · Aᵀ. trmm: C = Aᵀ · B, for an upper triangular A.
#define LEVEL_THREE(T, syrk, trmm)                                                                \
  cublasStatus_t syrk(cublasHandle_t handle, cublasFillMode_t part, cublasOperation_t op, int n,  \
                      int k, const T* alpha, const T* a, int lda, const T* beta, T* c, int ldc) { \
    if (part != CUBLAS_FILL_MODE_UPPER || op != CUBLAS_OP_N) return CUBLAS_STATUS_NOT_SUPPORTED;  \
    return product<T>(handle, *alpha, *beta, {a, n, k, lda}, {a, k, n, lda, CUBLAS_OP_T},         \
                      {c, n, n, ldc}, Form::upper_result);                                        \
  }                                                                                               \
  cublasStatus_t trmm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t part,        \
                      cublasOperation_t op, cublasDiagType_t diagonal, int m, int n,              \
                      const T* alpha, const T* a, int lda, const T* b, int ldb, T* c, int ldc) {  \
    if (side != CUBLAS_SIDE_LEFT || part != CUBLAS_FILL_MODE_UPPER || op != CUBLAS_OP_T ||        \
        diagonal != CUBLAS_DIAG_NON_UNIT) {                                                       \
      return CUBLAS_STATUS_NOT_SUPPORTED;                                                         \
    }                                                                                             \
    return product<T>(handle, *alpha, 0, {a, m, m, lda, op}, {b, m, n, ldb}, {c, m, n, ldc},      \
                      Form::lower_left);                                                          \
  }

LEVEL_THREE(float, cublasSsyrk, cublasStrmm)
LEVEL_THREE(double, cublasDsyrk, cublasDtrmm)

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cusolverDnParams_t /*params*/,
                                             cusolverEigMode_t /*job*/, cublasFillMode_t /*part*/,
                                             int64_t n, cudaDataType /*a_type*/, const void* /*a*/,
                                             int64_t lda, cudaDataType /*w_type*/,
                                             const void* /*w*/, cudaDataType /*compute*/,
                                             size_t* device_bytes, size_t* host_bytes) {
  *device_bytes = *host_bytes = kWorkBytes;
  return lda >= n ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                  cusolverEigMode_t job, cublasFillMode_t part, int64_t n,
                                  cudaDataType a_type, void* a, int64_t lda, cudaDataType w_type,
                                  void* w, cudaDataType compute, void* device_work,
                                  size_t device_bytes, void* host_work, size_t host_bytes,
                                  int* info) {
  if (job != CUSOLVER_EIG_MODE_VECTOR || part != CUBLAS_FILL_MODE_UPPER || a_type != compute ||
      w_type != compute || std::min(device_bytes, host_bytes) < kWorkBytes ||
      !emulator::on_device(device_work, device_bytes) || emulator::on_device(host_work, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (compute == CUDA_R_64F) {
    return eigen<double>(handle->stream, {a, n, n, lda}, {w, n, 1, n}, info);
  }
  return eigen<float>(handle->stream, {a, n, n, lda}, {w, n, 1, n}, info);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter,bugprone-macro-parentheses)
