// The share of the CPUs that control groups leave a process, as under Docker, Kubernetes, systemd and Slurm.
#pragma once

#include <optional>
#include <string>

namespace warpix {

/// In cores, rounded up: the least quota of the process's cgroup, v1 or v2, and of all above it.
std::optional<int> cpuQuota(const std::string& membership = "/proc/self/cgroup",
                            const std::string& mount = "/sys/fs/cgroup");

}  // namespace warpix
