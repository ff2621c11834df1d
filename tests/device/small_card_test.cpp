#include <fmt/core.h>

#include "tests/support/devices.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class GpuMemory : public ShellTest {
 protected:
  /// Runs jobs that would fill more than a gigabyte at once, and compares their results with the CPU's.
  void expectTheCpusResults(const std::string& environment) const {
    const std::string jobs = R"sh(
      jobs() {
        warpix rotate -q -a 17 in -o $1/turned/ -f png
        warpix sobel -q $1/turned -o $1/edges/ -f jpg
        warpix features -q in -o $1/features/
        warpix align -q -r in/10.jpg in -o $1/aligned/
        warpix stack -q --op median in -o $1/median.png
      })sh";
    succeed(
        fmt::format("set -e; {}; WARPIX_DEVICE=cuda {} jobs gpu; WARPIX_DEVICE=cpu jobs cpu; diff -r cpu gpu",
                    jobs, environment));
  }

  void SetUp() override {
    WARPIX_NEED_GPU();
    succeed(R"sh(
      warpix resize --size 1920x1080 $DATA/samples/scene.png -o a.jpg && mkdir in
      for i in {10..105}; do ln a.jpg in/$i.jpg; done)sh");
  }
};

TEST_F(GpuMemory, ADeviceWithoutPoolsGivesTheSameBytes) { expectTheCpusResults("WARPIX_NO_CUDA_POOL=1"); }

/// CTest runs it alone.
TEST_F(GpuMemory, ACardThatIsMostlyTakenGetsSmallerBatches) {
  // The program's own context takes up to half of this.
  constexpr uint64_t kLeft = uint64_t(1200) << 20;
  const std::unique_ptr<GpuQueue> gpu = openGpuQueue(0);
  const Buffer held(std::max(gpu->freeBytes(), kLeft + 1) - kLeft, *gpu);
  gpu->wait();
  expectTheCpusResults("");
}

}  // namespace
}  // namespace warpix::test
