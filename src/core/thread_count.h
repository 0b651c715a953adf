#pragma once

#include <optional>
#include <string>

namespace randlearn {

/// The cores that this process may use: the least of its affinity mask, its container's quota and
/// OMP_NUM_THREADS.
int default_threads();

/// The CPU quota of a control group (version 1 or 2) and of those above it, rounded up to cores.
std::optional<int> cgroup_cores(const std::string& root, std::string group);

}  // namespace randlearn
