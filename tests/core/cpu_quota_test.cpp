#include "core/cpu_quota.hpp"

#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class CpuQuota : public ShellTest {
 protected:
  std::optional<int> quotaAs(const std::string& membership) const {
    writeText("membership", membership);
    return cpuQuota(pathOf("membership"), pathOf("cgroup"));
  }
};

TEST_F(CpuQuota, IsTheLeastOfAGroupAndThoseAboveIt) {
  writeText("cgroup/jobs/cpu.max", "250000 100000\n");
  writeText("cgroup/jobs/free/cpu.max", "max 100000\n");
  writeText("cgroup/jobs/small/cpu.max", "50000 100000\n");
  EXPECT_EQ(quotaAs("0::/jobs/free\n"), 3);
  EXPECT_EQ(quotaAs("0::/jobs/small\n"), 1);
  EXPECT_EQ(quotaAs("0::/other\n"), std::nullopt);
}

TEST_F(CpuQuota, IsFoundInVersionOneAndAtAContainersRoot) {
  writeText("cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  writeText("cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  writeText("cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
  writeText("cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quotaAs("5:cpuset:/\n4:cpu,cpuacct:/job\n0::/\n"), 4);
  EXPECT_EQ(quotaAs("4:cpu,cpuacct:/docker/7f3a\n"), 4);
  EXPECT_EQ(quotaAs("5:cpuset:/job\n"), std::nullopt);
}

}  // namespace
}  // namespace warpix::test
