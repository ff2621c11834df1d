#include "pipeline/executor.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "core/error.hpp"
#include "pipeline/progress.hpp"
#include "tests/support/data.hpp"

namespace warpix::test {
namespace {

std::vector<Input> numberedInputs(int count) {
  std::vector<Input> inputs(count);
  for (int i = 0; i < count; ++i) inputs[i] = {std::to_string(i), std::to_string(i)};
  return inputs;
}

/// A GPU with no memory at all.
class FullGpu final : public GpuQueue {
 public:
  void* allocate(size_t /*bytes*/) override { throw DeviceError("the GPU is out of memory"); }
  void release(void* /*memory*/, size_t /*bytes*/) noexcept override {}
  CudaStream handle() const override { return nullptr; }
  void run(const char* /*name*/, const std::function<void()>& /*enqueue*/) override {}
  double time(const std::function<void()>& /*enqueue*/) override { return 0; }
  void zero(void* /*memory*/, size_t /*bytes*/) override {}
  void upload(void* /*to*/, const void* /*from*/, size_t /*bytes*/) override {}
  void download(void* /*to*/, const void* /*from*/, size_t /*bytes*/) override {}
  void wait() override {}
};

struct FullGpuRun {
  int code;
  std::string messages;
};

FullGpuRun runOnFullGpu(DeviceRequest::Kind kind, double cpuSeconds) {
  Runner runner({.device = {kind}, .threads = 2, .quiet = true},
                [](int, CoreSemaphore*) { return std::make_unique<FullGpu>(); });
  testing::internal::CaptureStderr();
  const int code = runner.run(
      numberedInputs(6),
      [&](Task& task) {
        task.stream(cpuSeconds).image({4, 4});
      },
      [](const Outcome&) {});
  return {code, testing::internal::GetCapturedStderr()};
}

TEST(Pipeline, OutcomesComeInInputOrderAndAFailureEndsNothing) {
  Runner runner({.threads = 4, .quiet = true});
  std::vector<int> order;
  const auto process = [](Task& task) {
    if (task.index() % 7 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    task.text() = "partial";
    if (task.index() == 11) throw Error("broken");
  };
  const int code = runner.run(numberedInputs(200), process, [&](const Outcome& outcome) {
    order.push_back(std::stoi(outcome.input.name));
    EXPECT_EQ(outcome.record.status() == Status::Error, order.back() == 11);
    EXPECT_EQ(outcome.text.empty(), order.back() == 11);
  });
  std::vector<int> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
  EXPECT_EQ(code, 3);
}

TEST(Pipeline, InputsInFlightStayWithinTheBudgetAndALargerOneRunsAlone) {
  Runner runner({.threads = 6, .memoryBytes = 100, .quiet = true});
  std::atomic<int> held = 0;
  const auto process = [&](Task& task) {
    const int bytes = task.index() % 10 == 3 ? 500 : 40;
    task.reserve(bytes);
    EXPECT_LE(held += bytes, std::max(bytes, 100));
    task.threads().forEach(4, [](size_t) { std::this_thread::yield(); });
    held -= bytes;
  };
  EXPECT_EQ(runner.run(numberedInputs(100), process, [](const Outcome&) {}), 0);
}

TEST(Pipeline, AnOutputThatFailsStopsTheRun) {
  Runner runner({.threads = 4, .quiet = true});
  const auto fill = [](Task& task) { task.text().resize(1 << 20); };
  EXPECT_THROW(runner.run(numberedInputs(500), fill, [](const Outcome&) { throw Error("full"); }), Error);
}

TEST(Pipeline, AutoGoesOnWithTheCpuWhenTheGpuIsFullAndSaysSoOnce) {
  const FullGpuRun run = runOnFullGpu(DeviceRequest::Kind::Auto, 100);
  EXPECT_EQ(run.code, 0);
  EXPECT_EQ(run.messages, "warpix: the GPU is out of memory; going on with the CPU\n");
}

TEST(Pipeline, AutoLeavesTheGpuAloneForASmallJob) {
  EXPECT_EQ(runOnFullGpu(DeviceRequest::Kind::Auto, 1e-3).messages, "");
}

/// How many of the inputs are tried on a GPU that has no memory.
int attemptsOnFullGpu(std::vector<Input> inputs, const std::function<double(Task&)>& cpuSeconds) {
  Runner runner({.threads = 1, .quiet = true},
                [](int, CoreSemaphore*) { return std::make_unique<FullGpu>(); });
  std::atomic<int> attempts = 0;
  const auto process = [&](Task& task) {
    Stream& stream = task.stream(cpuSeconds(task));
    attempts += stream.onGpu() ? 1 : 0;
    stream.image({4, 4});
  };
  EXPECT_EQ(runner.run(std::move(inputs), process, [](const Outcome&) {}), 0);
  return attempts;
}

TEST(Pipeline, AutoGivesUpAGpuThatKeepsFailing) {
  EXPECT_THAT(attemptsOnFullGpu(numberedInputs(500), [](Task&) { return 1; }),
              testing::AllOf(testing::Gt(1), testing::Lt(20)));
}

TEST(Pipeline, AutoFallsBackWhileNothingHasBeenPrinted) {
  EXPECT_EQ(attemptsOnFullGpu(numberedInputs(1),
                              [](Task& task) {
                                task.takeStdout();
                                return 1;
                              }),
            1);
}

TEST(Pipeline, AutoKeepsTinyInputsOnTheCpuAfterTheGpuHasStarted) {
  EXPECT_EQ(attemptsOnFullGpu(numberedInputs(50), [](Task& task) { return task.index() == 0 ? 1 : 1e-6; }),
            1);
}

TEST(Pipeline, AutoDoesNotTakeOneLargeFileForTheWholeFolder) {
  const auto attempts = [](const char* rest) {
    std::vector<Input> inputs(500, {projectData(rest), "next"});
    inputs[0] = {projectData("samples/scene.png"), "first"};
    return attemptsOnFullGpu(inputs,
                             [](Task& task) { return 1e-7 * double(task.open().size().value_or(0)); });
  };
  EXPECT_EQ(attempts("formats/palette.png"), 0);
  EXPECT_GT(attempts("samples/scene.png"), 0);
}

TEST(Pipeline, CudaDoesNotFallBack) {
  const FullGpuRun run = runOnFullGpu(DeviceRequest::Kind::Cuda, 1e-3);
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(run.messages.starts_with("warpix: 0: the GPU is out of memory\n")) << run.messages;
}

TEST(Pipeline, SparesWorkWhileOthersWaitForTheGpuAndOutcomesStayInOrder) {
  for (const uint64_t memoryBytes : {1, 100}) {
    Runner runner(
        {.device = {DeviceRequest::Kind::Cuda}, .threads = 1, .memoryBytes = memoryBytes, .quiet = true},
        [](int, CoreSemaphore*) { return std::make_unique<FullGpu>(); });
    std::atomic<int> waiting = 0;
    std::atomic<bool> overlapped = false;
    const auto process = [&](Task& task) {
      task.reserve(1);
      if (++waiting > 1) overlapped = true;
      task.threads().cores().whileBlocked([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
      --waiting;
    };
    int next = 0;
    const auto emit = [&](const Outcome& outcome) { EXPECT_EQ(outcome.input.name, std::to_string(next++)); };
    EXPECT_EQ(runner.run(numberedInputs(100), process, emit), 0);
    EXPECT_EQ(next, 100);
    EXPECT_EQ(overlapped, memoryBytes > 1);
  }
}

TEST(Pipeline, TheProgressLineGivesTheRateAndTheTimeLeft) {
  EXPECT_EQ(progressLine(100, 400, 4, 41), "[###          ] 100/400  4.0/s  1:15 left");
  EXPECT_EQ(progressLine(100, 400, 4, 26), "100/400  4.0/s  1:15 left");
  EXPECT_EQ(progressLine(7, std::nullopt, 2, 80), "7  2.0/s");
}

}  // namespace
}  // namespace warpix::test
