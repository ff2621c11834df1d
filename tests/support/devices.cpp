#include "tests/support/devices.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "kernels/common/instruction_sets.hpp"

namespace warpix::test {

const std::optional<std::string>& gpuProblem() {
  static const std::optional<std::string> problem = []() -> std::optional<std::string> {
    try {
      openGpuQueue(0);
      return std::nullopt;
    } catch (const DeviceError& error) {
      return error.what();
    }
  }();
  return problem;
}

bool gpuRequired() {
  const char* value = std::getenv("WARPIX_REQUIRE_GPU");
  return value != nullptr && std::string_view(value) == "1";
}

std::vector<std::string> deviceNames() {
  std::vector<std::string> names = instructionSets();
  names.emplace_back("cuda");
  return names;
}

void DeviceTest::SetUp() {
  if (GetParam() == "cuda") {
    WARPIX_NEED_GPU();
    stream_.emplace(threads_, openGpuQueue(0));
  } else {
    stream_.emplace(threads_);
  }
  useInstructionSetOf(GetParam());
}

void DeviceTest::TearDown() {
  if (stream_) stream_->wait();
  forceInstructionSet("");
}

std::string DeviceTest::baselineName() { return instructionSets().back(); }

void DeviceTest::useInstructionSetOf(const std::string& device) {
  forceInstructionSet(device == "cuda" ? "" : device);
}

}  // namespace warpix::test
