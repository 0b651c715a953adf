#include "backend/cuda/status.h"

#include "core/fail.h"

namespace randlearn::cuda {
namespace {

[[noreturn]] void refuse(bool out_of_memory, std::string_view call, std::string_view cause) {
  cudaGetLastError();  // clears the error, if it is one that a later call can recover from
  if (out_of_memory) {
    fail<DeviceError>(
        "the GPU is out of memory in {}; lower `n_neurons` or `cache_mb`, or set `sketch_size`",
        call);
  }
  fail<DeviceError>("the GPU failed in {}: {}", call, cause);
}

}  // namespace

void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) {
    refuse(status == cudaErrorMemoryAllocation, call, cudaGetErrorString(status));
  }
}

void check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  refuse(status == CUBLAS_STATUS_ALLOC_FAILED, call,
         fmt::format("cuBLAS status {}", static_cast<int>(status)));
}

void check(cusolverStatus_t status, std::string_view call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  refuse(status == CUSOLVER_STATUS_ALLOC_FAILED, call,
         fmt::format("cuSOLVER status {}", static_cast<int>(status)));
}

}  // namespace randlearn::cuda
