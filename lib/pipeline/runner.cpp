#include "pipeline/runner.hpp"

#include <future>
#include <map>

#include "core/error.hpp"
#include "pipeline/process.hpp"
#include "pipeline/progress.hpp"

namespace warpix {

Task::~Task() { runner_.budget_.release(reserved_); }

const RunSettings& Task::settings() const { return runner_.settings(); }

ThreadPool& Task::threads() const { return runner_.threads(); }

Profile* Task::profile() const { return runner_.profile(); }

ByteSource Task::open() {
  if (input().isStdin()) return ByteSource(item_.frame);
  ByteSource file = ByteSource::open(input().path);
  fileBytes_ = file.size().value_or(0);
  return file;
}

double Task::inputsLeft() const {
  const double share = double(fileBytes_) > item_.usualBytes ? item_.usualBytes / double(fileBytes_) : 1;
  return 1 + share * double(item_.remaining - 1);
}

void Task::reserve(uint64_t bytes) {
  runner_.budget_.release(std::exchange(reserved_, 0));
  runner_.budget_.acquire(bytes);
  reserved_ = bytes;
}

Stream& Task::stream(double cpuSeconds) {
  if (!stream_) {
    stream_ = cpuOnly_ ? runner_.streams().lease(false) : runner_.devices().lease(cpuSeconds, inputsLeft());
  }
  return *stream_;
}

void Task::takeStdout() {
  threads().helpUntil([&] { return runner_.printed_ == index() || runner_.printingFailed_; });
  if (runner_.printingFailed_) throw Error("the run has stopped");
  holdsStdout_ = true;
}

Image Task::readPage(ImageReader& reader, Stream& stream) {
  std::optional<Image> page;
  if (stream.onGpu() && settings().jpegDecoding == JpegDecoding::Auto)
    page = std::move(readOnDevice(stream, std::array{&reader})[0]);
  if (!page) {
    const ScopedTimer timer(profile(), "read and decode");
    page = reader.read();
  }
  return stream.toDevice(std::move(*page));
}

double Task::decodingSeconds(ImageReader& reader) const {
  const std::optional<DeviceDecoding> decoding = reader.deviceDecoding();
  return decoding && settings().jpegDecoding == JpegDecoding::Auto ? decoding->cpuSeconds : 0;
}

/// One call of Runner::run.
class Runner::Pass {
 public:
  Pass(Runner& runner, Feed& feed, const std::function<void(Task&)>& process,
       const std::function<void(const Outcome&)>& emit, bool reports = true)
      : runner_(runner),
        feed_(feed),
        process_(process),
        emit_(emit),
        reports_(reports),
        failsFast_(reports && runner.settings().failFast),
        progress_(feed.total(), runner.settings().quiet) {}

  Progress& progress() { return progress_; }

  void run() {
    runner_.printed_ = 0;
    ThreadPool& threads = runner_.threads();
    const size_t workers = std::min<size_t>(threads.size(), feed_.total().value_or(SIZE_MAX));
    threads.runWorkers(workers, [&] { work(); });
    for (std::future<void>& spare : spares_) spare.get();
  }

 private:
  /// Outcomes that wait for an earlier one are bounded, so that one slow input cannot fill the memory.
  static constexpr size_t kOutcomeOverhead = size_t(16) << 10;
  static constexpr size_t kMostWaitingBytes = size_t(32) << 20;

  static size_t weightOf(const Outcome& outcome) { return outcome.text.size() + kOutcomeOverhead; }

  /// The loop of one worker.
  void work() {
    try {
      for (;;) {
        const std::lock_guard core(runner_.threads().cores());
        const std::optional<FeedItem> item = take();
        if (!item) return;
        if (!hasSpares_ && runner_.devices().gpuStarted() && !hasSpares_.exchange(true)) startSpares(*item);
        deliver(item->index, outcomeOf(*item));
      }
    } catch (...) {
      runner_.printingFailed_ = true;
      stop();
      throw;
    }
  }

  /// Workers sleep while the GPU has their images, and these take their turns on the cores.
  void startSpares(const FeedItem& item) {
    constexpr size_t kMostSpares = 32;
    // A spare opens a stream of its own, which takes some inputs to repay.
    constexpr size_t kInputsPerSpare = 16;
    ThreadPool& threads = runner_.threads();
    const size_t count =
        std::min({2 * size_t(threads.size()), kMostSpares, item.remaining / kInputsPerSpare});
    const auto spare = [&] { work(); };
    try {
      while (spares_.size() < count) spares_.push_back(std::async(std::launch::async, spare));
    } catch (const std::system_error&) {
      // The system grants no more threads, and the run needs none.
    }
  }

  void stop() {
    stopped_ = true;
    runner_.threads().wake();
  }

  std::optional<FeedItem> take() {
    // Reading stdin may block for long, and the other threads help with earlier inputs meanwhile.
    bool mine = false;
    runner_.threads().helpUntil([&] {
      mine = !stopped_ && waitingBytes_ < kMostWaitingBytes && !feeding_.exchange(true);
      return mine || stopped_;
    });
    if (!mine) return std::nullopt;
    std::optional<FeedItem> item = feed_.next();
    feeding_ = false;
    runner_.threads().wake();
    return item;
  }

  Outcome attempt(const FeedItem& item, bool cpuOnly) {
    Outcome outcome{item.input, Record(item.input.name)};
    Task task(runner_, item, outcome, cpuOnly);
    try {
      process_(task);
    } catch (const DeviceError& error) {
      if (task.isPrinting()) throw Error(error.what());  // A second attempt would repeat what was printed.
      throw;
    }
    return outcome;
  }

  Outcome attemptWithFallback(const FeedItem& item) {
    try {
      return attempt(item, false);
    } catch (const DeviceError& error) {
      if (!runner_.devices().fallsBack()) throw;
      runner_.devices().countFailure();
      const std::lock_guard lock(printing_);
      if (!std::exchange(toldOfFallback_, true)) {
        progress_.hideBar();
        printProblem(fmt::format("{}; going on with the CPU", error.what()));
      }
    }
    return attempt(item, true);
  }

  Outcome outcomeOf(const FeedItem& item) {
    std::string cause = item.input.problem;
    try {
      if (cause.empty()) return attemptWithFallback(item);
    } catch (const std::bad_alloc&) {
      cause = "out of memory; try a lower --memory or -j";
    } catch (const std::exception& error) {
      cause = error.what();
    }
    if (failsFast_) stop();
    Outcome failed{item.input, Record(item.input.name)};
    failed.record.setStatus(Status::Error, cause);
    return failed;
  }

  /// Whoever finds the next outcome ready prints it, while the others go back to work.
  void deliver(size_t index, Outcome outcome) {
    std::unique_lock lock(queueing_);
    waitingBytes_ += weightOf(outcome);
    waiting_.emplace(index, std::move(outcome));
    while (auto next = waiting_.extract(runner_.printed_)) {
      lock.unlock();
      print(next.mapped());
      waitingBytes_ -= weightOf(next.mapped());
      lock.lock();
      ++runner_.printed_;
      runner_.threads().wake();
    }
  }

  void print(const Outcome& outcome) {
    const std::lock_guard lock(printing_);
    const Status status = outcome.record.status();
    const bool problem = reports_ && (status == Status::Error || status == Status::NoModel);
    if (problem || stdoutIsTerminal_) progress_.hideBar();
    if (problem) {
      const Input& input = outcome.input;
      printProblem(
          fmt::format("{}: {}", input.isStdin() ? input.name : input.path, outcome.record.message()));
    }
    emit_(outcome);
    progress_.count(status);
    if (failsFast_ && progress_.exitCode() != kExitOk) stop();
  }

  Runner& runner_;
  Feed& feed_;
  const std::function<void(Task&)>& process_;
  const std::function<void(const Outcome&)>& emit_;
  const bool reports_;
  const bool failsFast_;
  const bool stdoutIsTerminal_ = stdoutIsTerminal();
  std::atomic<bool> feeding_ = false;
  std::atomic<bool> stopped_ = false;

  std::mutex queueing_;
  std::map<size_t, Outcome> waiting_;
  std::atomic<size_t> waitingBytes_ = 0;

  std::mutex printing_;
  Progress progress_;
  bool toldOfFallback_ = false;

  std::atomic<bool> hasSpares_ = false;
  /// Last, since their destructors wait for them.
  std::vector<std::future<void>> spares_;
};

Runner::Runner(const RunSettings& settings, StreamPool::OpenGpu openGpu)
    : settings_(settings),
      threads_(settings.threads),
      streams_(threads_, settings.device.index, profile(), std::move(openGpu)),
      devices_(settings.device, streams_, threads_.size()),
      budget_(settings.memoryBytes, threads_) {}

void Runner::survey(std::vector<Input> inputs, const std::function<void(Task&)>& process,
                    const std::function<void(const Outcome&)>& emit) {
  Feed feed(std::move(inputs), {}, settings_.read);
  Pass pass(*this, feed, process, emit, false);
  pass.run();
}

int Runner::run(std::vector<Input> inputs, const std::function<void(Task&)>& process,
                const std::function<void(const Outcome&)>& emit) {
  Feed feed(std::move(inputs), settings_.shard, settings_.read);
  Pass pass(*this, feed, process, emit);
  // A GPU that was asked for and is missing fails the run once, not each input.
  if (settings_.device.kind == DeviceRequest::Kind::Cuda && !settings_.dryRun) devices_.lease(0);
  pass.run();
  if (feed.foundNothing()) throw UsageError("no inputs: none was named, and stdin is empty");
  pass.progress().printSummary(devices_.usedDevice(), stopwatch_.seconds());
  if (settings_.profile) printProfile(profile_, devices_.usedDevice());
  return pass.progress().exitCode();
}

}  // namespace warpix
