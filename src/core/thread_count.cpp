#include "core/thread_count.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/text.h"

namespace randlearn {
namespace {

std::optional<int> quota_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

int container_cores() {
  int cores = INT_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ":");  // number:controllers:group
    if (fields.size() != 3) continue;
    const auto controllers = split(fields[1], ",");
    const bool unified = fields[1].empty();
    if (!unified && std::count(controllers.begin(), controllers.end(), "cpu") == 0) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    cores = std::min(cores, cgroup_cores(root, std::string(fields[2])).value_or(INT_MAX));
  }
  return cores;
}

}  // namespace

std::optional<int> cgroup_cores(const std::string& root, std::string group) {
  std::optional<int> cores;
  for (;;) {
    if (const auto quota = quota_in(root + group)) cores = std::min(*quota, cores.value_or(*quota));
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return cores;
    group.resize(slash);
  }
}

int default_threads() {
  static const int quota = container_cores();
  cpu_set_t allowed;
  int threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  if (const char* setting = std::getenv("OMP_NUM_THREADS")) {
    const double wanted = parse_number(split(setting, ",").front()).value_or(0);
    if (wanted >= 1 && wanted < threads) threads = static_cast<int>(wanted);
  }
  return std::clamp(threads, 1, quota);
}

}  // namespace randlearn
