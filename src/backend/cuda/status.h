#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <string_view>

namespace randlearn::cuda {

/// Throws DeviceError unless the call succeeded. `call` names it.
void check(cudaError_t status, std::string_view call);
void check(cublasStatus_t status, std::string_view call);
void check(cusolverStatus_t status, std::string_view call);

}  // namespace randlearn::cuda
