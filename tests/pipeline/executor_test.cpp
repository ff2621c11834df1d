#include "pipeline/executor.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstring>
#include <numeric>
#include <thread>

#include "pipeline/progress.hpp"
#include "pipeline/sinks/data_set_sinks.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "tests/support/data.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using Kind = DeviceRequest::Kind;

std::vector<Input> numberedInputs(int count) {
  std::vector<Input> inputs(count);
  for (int i = 0; i < count; ++i) inputs[i] = {std::to_string(i), std::to_string(i)};
  return inputs;
}

/// Takes every input whole.
struct TaskSink final : Sink {
  std::vector<Input> findInputs(Pipeline& /*pipeline*/, ThreadPool& /*threads*/) override { return inputs; }
  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& /*plan*/) override {}
  bool takeFile(Task& task) const override {
    process(task);
    return true;
  }
  void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
    if (see) see(outcome);
  }

  std::vector<Input> inputs;
  std::function<void(Task&)> process;
  std::function<void(const Outcome&)> see;
};

constexpr uint64_t kFakeGpuBytes = 100 << 20;

/// A GPU whose memory is the host's, and that runs no kernel. Without `hasMemory`, it has none at all.
class FakeGpu final : public GpuQueue {
 public:
  FakeGpu(bool hasMemory, uint64_t freeBytes) : hasMemory_(hasMemory), freeBytes_(freeBytes) {}

  void* allocate(size_t bytes) override {
    if (!hasMemory_) throw DeviceError("the GPU is out of memory");
    return hostAllocator().allocate(bytes);
  }
  void release(void* memory, size_t bytes) noexcept override { hostAllocator().release(memory, bytes); }
  uint64_t freeBytes() const override { return freeBytes_; }
  CudaStream handle() const override { return nullptr; }
  void run(const char* /*name*/, const std::function<void()>& /*enqueue*/) override {}
  double time(const std::function<void()>& /*enqueue*/) override { return 0; }
  void zero(void* memory, size_t bytes) override { std::memset(memory, 0, bytes); }
  void upload(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void wait() override {}

 private:
  bool hasMemory_;
  uint64_t freeBytes_;
};

struct Ended {
  int code;
  std::string messages;
};

Ended runQuietly(Pipeline pipeline, bool gpuHasMemory, uint64_t gpuBytes = kFakeGpuBytes) {
  pipeline.settings.quiet = true;
  Executor executor(std::move(pipeline),
                    [=](int, CoreSemaphore*) { return std::make_unique<FakeGpu>(gpuHasMemory, gpuBytes); });
  testing::internal::CaptureStderr();
  try {
    const int code = executor.run();
    return {code, testing::internal::GetCapturedStderr()};
  } catch (const Error& error) {
    return {-1, testing::internal::GetCapturedStderr() + error.what()};
  }
}

/// With a GPU that has no memory.
Ended runTasks(const RunSettings& settings, std::vector<Input> inputs, std::function<void(Task&)> process,
               std::function<void(const Outcome&)> see = {}, uint64_t gpuBytes = kFakeGpuBytes) {
  auto sink = std::make_unique<TaskSink>();
  sink->inputs = std::move(inputs);
  sink->process = std::move(process);
  sink->see = std::move(see);
  return runQuietly({.settings = settings, .sink = std::move(sink)}, false, gpuBytes);
}

Ended runOnFullGpu(Kind kind, double cpuSeconds) {
  return runTasks({.device = {kind}, .threads = 2}, numberedInputs(6), [&](Task& task) {
    task.stream(cpuSeconds).image({4, 4});
  });
}

TEST(Pipeline, OutcomesComeInInputOrderAndAFailureEndsNothing) {
  std::vector<int> order;
  const auto process = [](Task& task) {
    if (task.index() % 7 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    task.text() = "partial";
    if (task.index() == 11) throw Error("broken");
  };
  const Ended run = runTasks({.threads = 4}, numberedInputs(200), process, [&](const Outcome& outcome) {
    order.push_back(std::stoi(outcome.input.name));
    EXPECT_EQ(outcome.record.status() == Status::Error, order.back() == 11);
    EXPECT_EQ(outcome.text.empty(), order.back() == 11);
  });
  std::vector<int> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
  EXPECT_EQ(run.code, 3);
}

TEST(Pipeline, InputsInFlightStayWithinTheBudgetAndALargerOneRunsAlone) {
  std::atomic<int> held = 0;
  const auto process = [&](Task& task) {
    const int bytes = task.index() % 10 == 3 ? 500 : 40;
    task.reserve(bytes);
    EXPECT_LE(held += bytes, std::max(bytes, 100));
    task.threads().forEach(4, [](size_t) { std::this_thread::yield(); });
    held -= bytes;
  };
  EXPECT_EQ(runTasks({.threads = 6, .memoryBytes = 100}, numberedInputs(100), process).code, 0);
}

TEST(Pipeline, AnOutputThatFailsStopsTheRun) {
  const auto fill = [](Task& task) { task.text().resize(1 << 20); };
  EXPECT_EQ(runTasks({.threads = 4}, numberedInputs(500), fill, [](const Outcome&) { throw Error("full"); })
                .messages,
            "full");
}

TEST(Pipeline, AutoGoesOnWithTheCpuWhenTheGpuIsFullAndSaysSoOnce) {
  const Ended run = runOnFullGpu(Kind::Auto, 100);
  EXPECT_EQ(run.code, 0);
  EXPECT_EQ(run.messages, "warpix: the GPU is out of memory; going on with the CPU\n");
}

TEST(Pipeline, AutoSaysOnceWhyAGpuCannotStartAndNothingWithoutOne) {
  const auto messagesWith = [](const auto& failure) {
    auto sink = std::make_unique<TaskSink>();
    sink->inputs = numberedInputs(20);
    // Such inputs cannot be repeated, so the choice of the CPU has to come first.
    sink->process = [](Task& task) {
      task.becomeUnrepeatable();
      task.stream(100);
    };
    Executor executor({.settings = {.threads = 2, .quiet = true}, .sink = std::move(sink)},
                      [&](int, CoreSemaphore*) -> std::unique_ptr<GpuQueue> { throw failure; });
    testing::internal::CaptureStderr();
    EXPECT_EQ(executor.run(), 0);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(messagesWith(DeviceError("the driver is old")),
            "warpix: the driver is old; going on with the CPU\n");
  EXPECT_EQ(messagesWith(NoGpuError("there is none")), "");
}

TEST(Pipeline, AutoLeavesTheGpuAloneForASmallJob) { EXPECT_EQ(runOnFullGpu(Kind::Auto, 1e-3).messages, ""); }

/// How many of the inputs are tried on a GPU that has no memory.
int attemptsOnFullGpu(std::vector<Input> inputs, const std::function<double(Task&)>& cpuSeconds) {
  std::atomic<int> attempts = 0;
  const auto process = [&](Task& task) {
    Stream& stream = task.stream(cpuSeconds(task));
    attempts += stream.onGpu() ? 1 : 0;
    stream.image({4, 4});
  };
  EXPECT_EQ(runTasks({.threads = 1}, std::move(inputs), process).code, 0);
  return attempts;
}

TEST(Pipeline, AutoGivesUpAGpuThatKeepsFailing) {
  EXPECT_THAT(attemptsOnFullGpu(numberedInputs(500), [](Task&) { return 1; }),
              testing::AllOf(testing::Gt(1), testing::Lt(20)));
}

TEST(Pipeline, AutoFallsBackWhileNothingHasBeenPrinted) {
  EXPECT_EQ(attemptsOnFullGpu(numberedInputs(1),
                              [](Task& task) {
                                task.waitForStdout();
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
  const Ended run = runOnFullGpu(Kind::Cuda, 1e-3);
  EXPECT_EQ(run.code, 3);
  EXPECT_TRUE(run.messages.starts_with("warpix: 0: the GPU is out of memory\n")) << run.messages;
}

TEST(Pipeline, SparesWorkWhileOthersWaitForTheGpuAndOutcomesStayInOrder) {
  struct Case {
    uint64_t memoryBytes;
    uint64_t gpuBytes;
    bool overlaps;
  };
  // A spare needs room both in --memory and on the card.
  for (const Case& given : {Case{100, 1 << 30, true}, Case{1, 1 << 30, false}, Case{100, 1 << 20, false}}) {
    std::atomic<int> waiting = 0;
    std::atomic<bool> overlapped = false;
    const auto process = [&](Task& task) {
      task.reserve(1);
      if (++waiting > 1) overlapped = true;
      task.threads().cores().whileBlocked([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
      --waiting;
    };
    int next = 0;
    const auto see = [&](const Outcome& outcome) { EXPECT_EQ(outcome.input.name, std::to_string(next++)); };
    EXPECT_EQ(runTasks({.device = {Kind::Cuda}, .threads = 1, .memoryBytes = given.memoryBytes},
                       numberedInputs(100), process, see, given.gpuBytes)
                  .code,
              0);
    EXPECT_EQ(next, 100);
    EXPECT_EQ(overlapped, given.overlaps);
  }
}

/// Copies each image, after showing the batch to a function.
class Watched : public Operation {
 public:
  explicit Watched(std::function<void(Stream&, ImageBatch)> watch) : watch_(std::move(watch)) {}

  Plan plan(const Page& page) const override { return {.shape = page.shape, .cpuSeconds = 100}; }
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override {
    watch_(stream, batch);
    return mapBatch(batch, [&](const Image& image, const Plan&) { return stream.copyToDevice(image); });
  }

 private:
  std::function<void(Stream&, ImageBatch)> watch_;
};

class Batching : public ShellTest {
 protected:
  /// File N of in/ is N pixels wide.
  Batching() {
    for (int width = 100; width < 160; ++width)
      save(fmt::format("in/{}.pgm", width), noiseImage({width, 3}, width));
  }

  Ended run(const RunSettings& settings, const std::string& input, const std::string& output,
            std::function<void(Stream&, ImageBatch)> watch) const {
    Pipeline pipeline{settings, {.paths = {pathOf(input)}}};
    pipeline.add(std::make_unique<Watched>(std::move(watch)));
    pipeline.sink = std::make_unique<ImageSink>(ImageOutput{pathOf(output)});
    return runQuietly(std::move(pipeline), true);
  }
};

TEST_F(Batching, AGpuGetsSeveralImagesAtOnceAndABadOneFailsAlone) {
  writeText("in/121.pgm", readText("in/121.pgm").substr(0, 50));
  std::atomic<size_t> largest = 0;
  const Ended ended = run({.device = {Kind::Cuda}}, "in", "out/", [&](Stream&, ImageBatch batch) {
    if (batch.size() > 1) largest = batch.size();
    for (const BatchItem& item : batch) {
      if (item.image->width() == 130) throw Error("too wide");
    }
  });
  EXPECT_GT(largest, 1U);
  EXPECT_EQ(ended.code, 3);
  EXPECT_THAT(ended.messages,
              testing::MatchesRegex(".*/121.pgm: the file is cut short.*/130.pgm: too wide\n"));
  succeed("rm in/121.pgm in/130.pgm; diff -r in out");
}

TEST_F(Batching, OneThatFailsOnTheGpuIsDoneAgainImageByImage) {
  for (const Kind kind : {Kind::Auto, Kind::Cuda}) {
    std::atomic<int> failures = 0;
    const Ended ended =
        run({.device = {kind}, .threads = 2}, "in", "out/", [&](Stream& stream, ImageBatch batch) {
          if (stream.onGpu() && batch.size() > 1 && ++failures <= 2)
            throw DeviceError("the GPU is out of memory");
        });
    EXPECT_GT(failures, 0);
    EXPECT_EQ(ended.code, 0) << ended.messages;
    succeed("diff -r in out; rm -r out");
  }
}

TEST_F(Batching, ACardWithRoomForOneImageTakesThemInTurn) {
  std::atomic<size_t> onCard = 0;
  std::atomic<int> failures = 0;
  const Ended ended =
      run({.device = {Kind::Cuda}, .threads = 4}, "in", "out/", [&](Stream&, ImageBatch batch) {
        const bool fits = (onCard += batch.size()) == 1;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        onCard -= batch.size();
        if (fits) return;
        ++failures;
        throw DeviceError("the GPU is out of memory");
      });
  EXPECT_GT(failures, 0);
  EXPECT_EQ(ended.code, 0) << ended.messages;
  succeed("diff -r in out");
}

TEST_F(Batching, AnArrayIsTheSameFromBatchesThatFailAndAreRepeated) {
  for (int i = 0; i < 200; ++i) save(fmt::format("same/{}.pgm", i), noiseImage({9, 3}, i));
  writeText("same/150.pgm", readText("same/150.pgm").substr(0, 20));
  expectFailure("warpix pack --device cpu -j 1 same -o expected.npy", 3, "holds 199 images");
  std::atomic<int> batches = 0;
  Pipeline pipeline{{.device = {Kind::Cuda}, .threads = 3}, {.paths = {pathOf("same")}}};
  pipeline.add(std::make_unique<Watched>([&](Stream&, ImageBatch batch) {
    if (batch.size() > 1 && ++batches == 2) throw DeviceError("the GPU is out of memory");
  }));
  pipeline.sink = packSink(Destination(pathOf("actual.npy")), {});
  EXPECT_EQ(runQuietly(std::move(pipeline), true).code, 3);
  EXPECT_GT(batches, 2);
  succeed("cmp expected.npy actual.npy");
}

TEST_F(Batching, CopiesAreMadeOneByOneOnTheCpuAndAfterABatchFails) {
  struct ThirtyCopies final : Watched {
    using Watched::Watched;
    bool makesCopies() const override { return true; }
    std::vector<Copy> copiesOf(const Page& /*page*/) const override { return numberedCopies(30); }
  };
  for (const Kind kind : {Kind::Cpu, Kind::Cuda}) {
    int batches = 0;
    Pipeline pipeline{{.device = {kind}}, {.paths = {pathOf("in/100.pgm")}}};
    pipeline.add(std::make_unique<ThirtyCopies>([&](Stream&, ImageBatch batch) {
      if (batch.size() == 1) return;
      ++batches;
      throw DeviceError("the GPU is out of memory");
    }));
    pipeline.sink = std::make_unique<ImageSink>(ImageOutput{pathOf("out/")});
    EXPECT_EQ(runQuietly(std::move(pipeline), true).code, 0);
    EXPECT_EQ(batches, kind == Kind::Cpu ? 0 : 1);
    succeed("cmp in/100.pgm out/100_29.pgm; rm -r out");
  }
}

TEST_F(Batching, TheyStayWithinTheBudgetAndWhatTheCardHasFree) {
  const std::string large = "P5 2000 1000 255 " + std::string(2'000'000, 'x');
  for (int i = 0; i < 100; ++i) writeText(fmt::format("large/{}.pgm", i), large);
  for (const uint64_t memoryBytes : {uint64_t(20) << 20, uint64_t(1) << 40}) {
    size_t largest = 0;
    std::mutex mutex;
    const auto watch = [&](Stream&, ImageBatch batch) {
      const std::lock_guard lock(mutex);
      largest = std::max(largest, batch.size());
    };
    EXPECT_EQ(run({.device = {Kind::Cuda}, .memoryBytes = memoryBytes}, "large", "out/", watch).code, 0);
    EXPECT_GT(largest, 1U);
    EXPECT_LE(largest * 2 * large.size(), std::min(memoryBytes, kFakeGpuBytes));
  }
}

TEST_F(Batching, AGpuFailureNeverAppendsASecondAttemptToAPipe) {
  succeed(
      "mkfifo pipe.pgm\n"
      R"(printf '\x93NUMPY\1\0\x76\0%-117s\nab' "{'descr':'|u1','fortran_order':False,'shape':(2,1,1,1)}" >pages.npy)");
  const int reader = open(pathOf("pipe.pgm").c_str(), O_RDONLY | O_NONBLOCK);
  const auto piped = [&](int failingPage) {
    int page = 0;
    const Ended ended = run({}, "pages.npy", "pipe.pgm", [&](Stream& stream, ImageBatch) {
      if (stream.onGpu() && ++page == failingPage) throw DeviceError("the GPU fell over");
    });
    std::string bytes(100, 0);
    bytes.resize(std::max<ssize_t>(0, read(reader, bytes.data(), bytes.size())));
    return std::pair(ended.code, bytes);
  };
  // Before anything is written, the CPU makes the whole file. After that, it is an error.
  EXPECT_EQ(piped(1), std::pair(0, std::string("P5\n1 1\n255\naP5\n1 1\n255\nb")));
  EXPECT_EQ(piped(2), std::pair(3, std::string("P5\n1 1\n255\na")));
  close(reader);
}

TEST(Pipeline, NoInputSharesABatchWithAPipe) {
  std::vector<Input> inputs = numberedInputs(6);
  inputs[2].isPipe = inputs[3].isPipe = true;
  InputQueue queue(inputs, {}, {});
  for (const size_t size : {2, 1, 1, 2, 0}) EXPECT_EQ(queue.next(100).size(), size);
}

TEST(Pipeline, TheProgressLineGivesTheRateAndTheTimeLeft) {
  EXPECT_EQ(progressLine(100, 400, 4, 41), "[###          ] 100/400  4.0/s  1:15 left");
  EXPECT_EQ(progressLine(100, 400, 4, 26), "100/400  4.0/s  1:15 left");
  EXPECT_EQ(progressLine(7, std::nullopt, 2, 80), "7  2.0/s");
}

}  // namespace
}  // namespace warpix::test
