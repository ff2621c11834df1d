// Running one test on every device: each SIMD instruction set, and the GPU.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "device/stream.hpp"

namespace warpix::test {

/// Why no GPU can be used, or nothing if one can.
const std::optional<std::string>& gpuProblem();

/// Whether WARPIX_REQUIRE_GPU=1 is set.
bool gpuRequired();

/// Without a GPU the test is skipped, or fails under WARPIX_REQUIRE_GPU=1.
#define WARPIX_NEED_GPU()                                   \
  if (const auto& problem = ::warpix::test::gpuProblem()) { \
    if (::warpix::test::gpuRequired()) FAIL() << *problem;  \
    GTEST_SKIP() << *problem;                               \
  }

/// The instruction sets of this machine, then "cuda".
std::vector<std::string> deviceNames();

class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// The device under test.
  Stream& stream() { return *stream_; }

  /// What `compute(Stream&)` gives on one thread with the oldest instruction set: the bytes that every
  /// device must match.
  template <class Compute>
  auto onBaseline(Compute&& compute) {
    useInstructionSetOf(baselineName());
    ThreadPool oneThread(1);
    Stream baseline(oneThread);
    auto result = compute(baseline);
    useInstructionSetOf(GetParam());
    return result;
  }

 private:
  static std::string baselineName();
  static void useInstructionSetOf(const std::string& device);

  ThreadPool threads_{3};
  std::optional<Stream> stream_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
/// Declares a suite whose TEST_Ps run on every device, as `Suite.Test/AVX2`, `Suite.Test/cuda` and so on.
#define WARPIX_DEVICE_SUITE(Suite)                                                      \
  class Suite : public ::warpix::test::DeviceTest {};                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::warpix::test::deviceNames()), \
                           [](const auto& device) { return device.param; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace warpix::test
