#pragma once

// What the machine, and the container if there is one, grant this process.

#include <optional>
#include <string>
#include <string_view>

namespace randlearn {

/// The cores that this process may use: the least of its affinity mask, its container's quota and
/// OMP_NUM_THREADS, unless a Dask cluster has set that for its workers.
int default_threads();

/// The group that a line of /proc/self/cgroup names, if it is that of the controller or of all.
struct ControlGroup {
  std::string root;
  std::string path;
};
std::optional<ControlGroup> cgroup_in(std::string_view line, const std::string& controller);

/// The CPU quota of a control group (version 1 or 2) and of those above it, rounded up to cores.
std::optional<int> cgroup_cores(const std::string& root, std::string group);

/// The memory limit of a control group and of those above it, in bytes.
std::optional<double> cgroup_memory(const std::string& root, std::string group);

/// The bytes that this process can still take: the least of what the system has free, with its
/// swap, and of what the container's limit and the process's own leave.
double free_memory();

/// Whether so many more bytes can be had. A small amount is granted without asking the system.
bool fits_in_memory(double bytes);

/// "3.2 GB"
std::string memory_text(double bytes);

/// Refuses `what`, which needs so many bytes, unless they can be had.
void require_memory(double bytes, std::string_view what, std::string_view way_out);

/// Gives the system back the heap's free pages and the buffers that `allocate_host` keeps. Blocks
/// of uneven sizes leave more and more of both.
void release_free_memory();

}  // namespace randlearn
