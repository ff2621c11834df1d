#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "pipeline/executor.hpp"
#include "pipeline/shared_file.hpp"
#include "pipeline/sinks/data_set_sinks.hpp"

namespace warpix {
namespace {

/// A page's index is known once all earlier inputs have ended, since those that fail take none. No worker
/// waits for that: it parks its page, emit() numbers the parked pages in order, and any worker writes them.
/// The input that is next in line writes at once. Parked pages take about half of --memory at most.
class PackSink final : public Sink {
 public:
  PackSink(Destination destination, TensorOptions options)
      : destination_(std::move(destination)), options_(std::move(options)) {}

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override {
    settings_ = pipeline.settings;
    threads_ = &threads;
    if (destination_.isStdout() && settings_.json) throw UsageError("--json needs -o with a file");
    if (destination_.isStdout() && stdoutIsTerminal() && !settings_.dryRun)
      throw UsageError("an array is never written to a terminal; give -o, or redirect stdout");
    return pipeline.source.find(isImageExtension, {});
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    plan.add(destination_.path(), "the array");
  }

  void start(Executor& /*executor*/, const std::vector<Input>& /*inputs*/) override {
    if (!settings_.dryRun) file_.emplace(destination_.path());
  }

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy,
                               const ImageFormat& /*inputFormat*/) override {
    const std::lock_guard lock(mutex_);
    Packed& packed = inputs_[task.index()];
    // After a GPU has failed, the input starts again.
    if (copy <= packed.lastCopy) packed = {};
    packed.lastCopy = copy;
    return std::make_unique<Entries>(*this, task, packed);
  }

  void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
    const bool failed = outcome.record.status() == Status::Error;
    const uint64_t first = count_;
    std::unique_lock lock(mutex_);
    auto node = inputs_.extract(emitted_);
    Packed packed = node && !failed ? std::move(node.mapped()) : Packed();
    for (Entry& entry : packed.parked) {
      entry.index += first;
      ready_.push_back(std::move(entry));
    }
    count_ += packed.count;
    ++emitted_;
    if (!failure_.empty()) throw Error(failure_);
    lock.unlock();

    failedInputs_ += failed ? 1 : 0;
    if (!settings_.json) return writeStdout(outcome.text);
    if (failed) return writeStdout(outcome.record.line());
    for (auto& [index, record] : packed.records) {
      record.set("index", first + index);
      writeStdout(record.line());
    }
  }

  void finish(int exitCode) override {
    if (file_ && count_ != 0) {
      const std::string name = destination_.isStdout() ? "the array" : destination_.path();
      if (settings_.failFast && exitCode != kExitOk) {
        printProblem(name + " is incomplete, and was not written");
      } else {
        commit();
        if (failedInputs_ != 0) {
          printProblem(fmt::format("{} holds {} and leaves out {}; --json gives the index of each image",
                                   name, counted(count_, "image"), counted(failedInputs_, "input")));
        }
      }
    }
    file_.reset();
  }

 private:
  /// Counts a page among the parked bytes for as long as it lives.
  struct Unpark {
    std::atomic<uint64_t>* parkedBytes;
    void operator()(const Image* page) const {
      *parkedBytes -= page->shape().storageBytes();
      delete page;
    }
  };

  struct Entry {
    /// Until its input is emitted, from that input's first entry.
    uint64_t index;
    std::unique_ptr<const Image, Unpark> page;
  };

  /// An input that has not been emitted.
  struct Packed {
    std::optional<int> lastCopy;
    uint64_t count = 0;
    std::vector<Entry> parked;
    /// Under --json, of each result, with the index of its first page.
    std::vector<std::pair<uint64_t, Record>> records;
  };

  /// The pages of one result.
  class Entries final : public Result {
   public:
    Entries(PackSink& sink, Task& task, Packed& packed)
        : sink_(sink), task_(task), record_(task.record()), packed_(packed) {}

    std::optional<Demand> plan(const PageTrace& trace) override {
      const TensorFormat& format = sink_.formatFor(task_, trace.page);
      const std::vector<double>& mean = sink_.options_.mean;
      if (trace.page.shape.type != SampleType::F32 && !mean.empty() && std::ranges::max(mean) > 1)
        task_.warn(record_, {Warning("--mean is above 1, which is white; divide it and --std by {}",
                                     whiteOf(trace.page.shape.type))});
      if (trace.page.index == 0) {
        first_ = next_ = packed_.count;
        record_.set("output", sink_.destination_.path());
        trace.describe(record_);
        if (sink_.settings_.dryRun) {
          record_.setStatus(Status::Skipped);
          task_.announce(sink_.destination_.path());
        }
      }
      if (const std::optional<Matrix3> matrix = trace.matrix(); matrix && !trace.camera)
        matrices_.push_back(matrix->values);
      ++packed_.count;
      if (sink_.settings_.dryRun) return std::nullopt;
      if (sink_.parkedBytes_ > sink_.settings_.memoryBytes / 2 && !sink_.isNext(task_)) task_.waitForStdout();
      return Demand{.bytes = format.entryBytes(), .waitsForGpu = false, .downloaded = true};
    }

    void take(Stream& /*stream*/, Image page, const Metadata& /*metadata*/) override {
      if (sink_.isNext(task_)) {
        for (const Entry& entry : std::exchange(packed_.parked, {}))
          sink_.write(sink_.count_ + entry.index, *entry.page);
        sink_.write(sink_.count_ + next_++, page);
      } else {
        sink_.parkedBytes_ += page.shape().storageBytes();
        packed_.parked.push_back({next_++, {new Image(std::move(page)), {&sink_.parkedBytes_}}});
      }
      sink_.writeReady();
    }

    void finish() override {
      if (std::ranges::adjacent_find(matrices_, std::not_equal_to()) != matrices_.end())
        record_.set("page_matrices", matrices_);
      if (sink_.settings_.json) packed_.records.emplace_back(first_, record_);
    }

   private:
    PackSink& sink_;
    Task& task_;
    Record& record_;
    Packed& packed_;
    /// From the input's first entry.
    uint64_t first_ = 0;
    uint64_t next_ = 0;
    std::vector<std::array<double, 9>> matrices_;
  };

  bool isNext(const Task& task) const { return emitted_ == task.index(); }

  /// The first page that can be planned settles it, and a page of another shape is an Error.
  const TensorFormat& formatFor(Task& task, const Page& page) {
    if (!settled_) task.waitForTurnOr([&] { return settled_.load(); });
    if (!settled_) {
      format_.emplace(page.shape, options_);
      firstName_ = task.input().name;
      settled_ = true;
      task.threads().wake();
    }
    const TensorFormat& format = format_.value();
    if (format.takes(page.shape)) return format;
    throw Error(
        "{} is {}, but the first image, {}, is {}; resize, crop, --channels and --depth make them alike",
        page.index == 0 ? "it" : fmt::format("page {}", page.index + 1), describe(page.shape), firstName_,
        describe(format.shape()));
  }

  /// A failure is the whole array's, so it is kept for emit() to end the run with.
  void write(uint64_t index, const Image& page) try {
    const TensorFormat& format = format_.value();
    file_.value().write(TensorFormat::kHeaderBytes + index * format.entryBytes(), format.entryBytes(),
                        [&](uint8_t* entry) { format.store(page, entry); });
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    failure_ = causeOf(error);
  }

  void writeReady() {
    for (std::unique_lock lock(mutex_); !ready_.empty(); lock.lock()) {
      const Entry entry = std::move(ready_.front());
      ready_.pop_front();
      lock.unlock();
      write(entry.index, *entry.page);
    }
  }

  void commit() {
    threads_->forEach(threads_->size(), [&](size_t) { writeReady(); });
    if (!failure_.empty()) throw Error(failure_);
    const std::string header = format_.value().header(count_);
    file_.value().write(0, header.size(), [&](uint8_t* to) { std::ranges::copy(header, to); });
    file_.value().commit(header.size() + count_ * format_.value().entryBytes());
  }

  Destination destination_;
  TensorOptions options_;
  RunSettings settings_;
  ThreadPool* threads_ = nullptr;
  std::optional<SharedFile> file_;

  std::optional<TensorFormat> format_;
  std::string firstName_;
  std::atomic<bool> settled_ = false;

  /// The inputs that have been emitted, and their entries.
  std::atomic<size_t> emitted_ = 0;
  uint64_t count_ = 0;
  size_t failedInputs_ = 0;
  std::atomic<uint64_t> parkedBytes_ = 0;

  std::mutex mutex_;
  /// By Task::index().
  std::map<size_t, Packed> inputs_;
  std::deque<Entry> ready_;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Sink> packSink(const Destination& destination, const TensorOptions& options) {
  return std::make_unique<PackSink>(destination, options);
}

}  // namespace warpix
