#include "randlearn/info.h"

#include "report.h"

namespace randlearn::cli {
namespace {

class Info {
 public:
  explicit Info(Arguments& arguments) { declare_json(arguments, json_); }

  void run() const {
    const SystemInfo info = system_info();
    print({{"version", version()},
           {"simd", info.simd},
           {"blas", info.blas},
           {"blas_kernel", info.blas_kernel},
           {"threads", info.threads},
           {"devices", info.devices}},
          json_);
  }

 private:
  bool json_ = false;
};

}  // namespace

Command info_command() {
  return command_of<Info>("info",
                          "Show the version, SIMD target, BLAS kernel, threads and devices.");
}

}  // namespace randlearn::cli
