#include "randlearn/info.h"

#include "backend/cpu/layer_kernel.h"
#include "core/thread_count.h"
#include "linalg/blas_threads.h"

namespace randlearn {

SystemInfo system_info() {
  return {.version = RANDLEARN_VERSION,
          .simd = cpu::simd_target(),
          .blas = linalg::blas_library(),
          .blas_kernel = linalg::blas_kernel(),
          .threads = default_threads(),
          .devices = {"cpu"}};
}

}  // namespace randlearn
