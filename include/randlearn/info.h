#pragma once

#include <string>
#include <vector>

namespace randlearn {

std::string version();

/// What the library runs on, here and now.
struct SystemInfo {
  std::string simd;         ///< The instruction set of randlearn's own kernels.
  std::string blas;         ///< The BLAS library.
  std::string blas_kernel;  ///< The processor family whose kernels it chose.
  int threads = 0;          ///< What `n_jobs` is by default.
  std::vector<std::string> devices;
  std::string int8;  ///< The arithmetic that multiplies bytes.
};

/// Looks for a GPU, which can take a second.
SystemInfo system_info();

}  // namespace randlearn
