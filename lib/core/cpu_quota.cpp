#include "core/cpu_quota.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <fstream>

#include "kernels/common/portable.hpp"

namespace warpix {
namespace {

/// INT_MAX if the group has none.
int quotaOfGroup(const std::filesystem::path& group, bool unified) {
  int64_t quota = 0;
  int64_t period = 0;
  if (unified) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? int(std::min<int64_t>(divideRoundingUp(quota, period), INT_MAX)) : INT_MAX;
}

}  // namespace

std::optional<int> cpuQuota(const std::string& membership, const std::string& mount) {
  int least = INT_MAX;
  std::ifstream lines(membership);
  // Such as "4:cpu,cpuacct:/slurm/job_7", and in v2, "0::/user.slice".
  for (std::string id, controllers, path;
       getline(lines, id, ':') && getline(lines, controllers, ':') && getline(lines, path);) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // A container may have its own group as the root, where the groups of the path do not exist.
    std::filesystem::path group = std::filesystem::path(mount) / controllers;
    least = std::min(least, quotaOfGroup(group, unified));
    for (const std::filesystem::path& part : std::filesystem::path(path).relative_path())
      least = std::min(least, quotaOfGroup(group /= part, unified));
  }
  return least == INT_MAX ? std::nullopt : std::optional(least);
}

}  // namespace warpix
