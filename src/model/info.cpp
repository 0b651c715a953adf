#include "randlearn/info.h"

#include "backend/backend.h"
#include "backend/cpu/byte_kernel.h"
#include "backend/cpu/layer_kernel.h"
#include "core/machine.h"
#include "linalg/blas_threads.h"

namespace randlearn {

std::string version() { return RANDLEARN_VERSION; }  // NOLINT(modernize-use-string-view)

SystemInfo system_info() {
  return {.simd = cpu::simd_target(),
          .blas = linalg::blas_library(),
          .blas_kernel = linalg::blas_kernel(),
          .threads = default_threads(),
          .devices = available_devices(),
          .int8 = std::string(cpu::byte_arithmetic())};
}

}  // namespace randlearn
