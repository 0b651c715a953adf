#include "randlearn/info.h"

#include "command.h"
#include "report.h"

namespace randlearn::cli {

void info_command(Arguments& arguments) {
  const bool& json = arguments.json();
  arguments.parse();
  const SystemInfo info = system_info();
  print({{"version", version()},
         {"simd", info.simd},
         {"int8", info.int8},
         {"blas", info.blas},
         {"blas_kernel", info.blas_kernel},
         {"threads", info.threads},
         {"devices", info.devices}},
        json);
}

}  // namespace randlearn::cli
