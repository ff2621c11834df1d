// Running a function over every input. Each thread takes one input through all of its stages, so reading,
// decoding, transfers, kernels, encoding and writing of different inputs overlap.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/data/record.hpp"
#include "formats/image/image_file.hpp"
#include "pipeline/device_chooser.hpp"
#include "pipeline/feed.hpp"
#include "pipeline/memory_budget.hpp"

namespace warpix {

enum class JpegDecoding { Auto, Cpu };

struct RunSettings {
  DeviceRequest device;
  JpegDecoding jpegDecoding = JpegDecoding::Auto;
  int threads = 1;
  uint64_t memoryBytes = uint64_t(2) << 30;
  ReadOptions read;
  Shard shard;
  bool json = false;
  bool resume = false;
  bool dryRun = false;
  bool failFast = false;
  bool quiet = false;
  bool profile = false;
};

/// What is left of an input once it has been processed.
struct Outcome {
  Input input;
  Record record;
  /// For stdout, or for the table that all inputs share. Dropped if the input fails.
  std::string text;
};

class Runner;

/// One input while it is being processed. An exception fails this input alone.
class Task {
 public:
  Task(Runner& runner, const FeedItem& item, Outcome& outcome, bool cpuOnly)
      : runner_(runner), item_(item), outcome_(outcome), cpuOnly_(cpuOnly) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();

  const Input& input() const { return item_.input; }
  /// The input's place in the run, from 0.
  size_t index() const { return item_.index; }
  const RunSettings& settings() const;
  ThreadPool& threads() const;
  /// Null without --profile.
  Profile* profile() const;

  /// The input's bytes from their start.
  ByteSource open();

  /// Waits until --memory has room for the bytes that this input is about to hold, in place of any that it
  /// reserved before.
  void reserve(uint64_t bytes);

  /// The first call chooses the device, from a rough figure for the work that a GPU would spare one core.
  Stream& stream(double cpuSeconds);

  /// The reader's next page on the stream's device, decoded there if it can be.
  Image readPage(ImageReader& reader, Stream& stream);
  /// What a GPU would spare one core of that, for stream().
  double decodingSeconds(ImageReader& reader) const;

  /// Waits until all earlier inputs have been printed, so that this one can write to stdout as it goes.
  /// Call it before reserve().
  void takeStdout();
  bool holdsStdout() const { return holdsStdout_; }
  /// Call it before the first write to stdout, after which the input cannot be tried again.
  void beginPrinting() { printing_ = true; }
  bool isPrinting() const { return printing_; }

  Record& record() { return outcome_.record; }
  std::string& text() { return outcome_.text; }

 private:
  /// The work that is left, in inputs as large as this one.
  double inputsLeft() const;

  Runner& runner_;
  const FeedItem& item_;
  Outcome& outcome_;
  bool cpuOnly_;
  bool holdsStdout_ = false;
  bool printing_ = false;
  uint64_t fileBytes_ = 0;
  uint64_t reserved_ = 0;
  StreamPool::Lease stream_;
};

/// The threads, devices and memory budget of a run. It outlives all device memory.
class Runner {
 public:
  explicit Runner(const RunSettings& settings, StreamPool::OpenGpu openGpu = openGpuQueue);

  const RunSettings& settings() const { return settings_; }
  ThreadPool& threads() { return threads_; }
  StreamPool& streams() { return streams_; }
  DeviceChooser& devices() { return devices_; }
  Profile* profile() { return settings_.profile ? &profile_ : nullptr; }

  /// Calls `process` for the inputs in parallel, and `emit` for their outcomes one at a time, in order.
  /// Reports failures, progress and the summary on stderr, and gives the exit code.
  int run(std::vector<Input> inputs, const std::function<void(Task&)>& process,
          const std::function<void(const Outcome&)>& emit);

  /// Like run(), ahead of it, for results that depend on every input. It takes all shards, goes on after any
  /// failure, and reports none.
  void survey(std::vector<Input> inputs, const std::function<void(Task&)>& process,
              const std::function<void(const Outcome&)>& emit);

 private:
  friend class Task;
  class Pass;

  RunSettings settings_;
  Stopwatch stopwatch_;
  Profile profile_;
  ThreadPool threads_;
  StreamPool streams_;
  DeviceChooser devices_;
  MemoryBudget budget_;
  std::atomic<size_t> printed_ = 0;
  std::atomic<bool> printingFailed_ = false;
};

}  // namespace warpix
