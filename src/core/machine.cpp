#include "core/machine.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

using Limit = std::optional<double>;

Limit least(Limit a, Limit b) { return a && b ? std::min(a, b) : std::max(a, b); }

Limit cores_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? Limit(std::ceil(quota / period)) : std::nullopt;
}

Limit memory_in(const std::string& folder) {
  double bytes = 0;
  if (!(std::ifstream(folder + "/memory.max") >> bytes))
    std::ifstream(folder + "/memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? Limit(bytes) : std::nullopt;
}

using LimitIn = Limit (*)(const std::string& folder);

Limit group_limit(const std::string& root, std::string group, LimitIn limit_in) {
  for (Limit limit;;) {
    limit = least(limit, limit_in(root + group));
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return limit;
    group.resize(slash);
  }
}

Limit container_limit(const std::string& controller, LimitIn limit_in) {
  Limit limit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (const auto group = cgroup_in(line, controller))
      limit = least(limit, group_limit(group->root, group->path, limit_in));
  }
  return limit;
}

// From a file with lines such as "MemAvailable:  123 kB".
Limit listed_bytes(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return 1024 * std::strtod(line.c_str() + key.size(), nullptr);
  }
  return std::nullopt;
}

bool started_with(std::string_view variable) {
  std::ifstream environment("/proc/self/environ");
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (split(entry, "=").front() == variable) return true;
  }
  return false;
}

// A local Dask cluster sets OMP_NUM_THREADS=1 in this process, for its workers to inherit, together
// with a variable of malloc's that only a new process reads. The limit from before then still
// holds.
int openmp_limit() noexcept {
  static const bool inherited = started_with("OMP_NUM_THREADS");
  static std::atomic<int> limit = INT_MAX;
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const double wanted =
      setting != nullptr ? parse_number(split(setting, ",").front()).value_or(0) : 0;
  if (wanted != 1 || inherited || std::getenv("MALLOC_TRIM_THRESHOLD_") == nullptr)
    limit = wanted >= 1 && wanted < INT_MAX ? static_cast<int>(wanted) : INT_MAX;
  return limit;
}

// So that a limit which a program sets before it loads the library is known as its own.
[[maybe_unused]] const int limit_at_load = openmp_limit();

}  // namespace

// The line is number:controllers:path, and the path may have colons of its own.
std::optional<ControlGroup> cgroup_in(std::string_view line, const std::string& controller) {
  const auto fields = split(line, ":");
  if (fields.size() < 3) return std::nullopt;
  const std::string path(line.substr(fields[0].size() + fields[1].size() + 2));
  if (fields[1].empty()) return ControlGroup{"/sys/fs/cgroup", path};
  if (!contains(split(fields[1], ","), controller)) return std::nullopt;
  return ControlGroup{"/sys/fs/cgroup/" + controller, path};
}

std::optional<int> cgroup_cores(const std::string& root, std::string group) {
  const Limit cores = group_limit(root, std::move(group), cores_in);
  return cores ? std::optional(static_cast<int>(*cores)) : std::nullopt;
}

std::optional<double> cgroup_memory(const std::string& root, std::string group) {
  return group_limit(root, std::move(group), memory_in);
}

int default_threads() {
  static const auto quota = static_cast<int>(container_limit("cpu", cores_in).value_or(INT_MAX));
  cpu_set_t allowed;
  const int threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(std::min(threads, openmp_limit()), 1, quota);
}

double free_memory() {
  const auto own = [](const char* key) {
    return listed_bytes("/proc/self/status", key).value_or(0);
  };
  double bytes =
      std::min(listed_bytes("/proc/meminfo", "MemAvailable:").value_or(HUGE_VAL),
               container_limit("memory", memory_in).value_or(HUGE_VAL) - own("RssAnon:"));
  bytes += listed_bytes("/proc/meminfo", "SwapFree:").value_or(0);
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - own(key));
  }
  return std::max(bytes, 0.0);
}

bool fits_in_memory(double bytes) { return bytes < 5e7 || bytes <= free_memory(); }

std::string memory_text(double bytes) {
  if (bytes < 1e9) return fmt::format("{:.0f} MB", bytes / 1e6);
  return bytes < 1e12 ? fmt::format("{:.1f} GB", bytes / 1e9)
                      : fmt::format("{:.1f} TB", bytes / 1e12);
}

void require_memory(double bytes, std::string_view what, std::string_view way_out) {
  if (fits_in_memory(bytes)) return;
  fail<DataError>("{} needs {} of memory, but only {} is free; {}", what, memory_text(bytes),
                  memory_text(free_memory()), way_out);
}

}  // namespace randlearn
