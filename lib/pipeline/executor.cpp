#include "pipeline/executor.hpp"

#include <algorithm>
#include <future>

#include "pipeline/batch_runner.hpp"
#include "pipeline/lookahead.hpp"
#include "pipeline/tuning.hpp"

namespace warpix {

/// The workers of one pass over the inputs.
class Executor::Pass {
 public:
  /// With a `preview`, the queue holds all shards.
  Pass(Executor& executor, InputQueue& inputs, std::optional<size_t> total, Consumer& sink, bool reports,
       Preview* preview = nullptr)
      : executor_(executor),
        inputs_(inputs),
        sink_(sink),
        outcomes_(sink, executor.settings(), executor.threads(), total, reports, executor.archives_),
        workers_(std::min<size_t>(executor.threads().size(), inputs.total().value_or(SIZE_MAX))) {
    if (preview != nullptr) ahead_.emplace(*preview, executor.settings(), executor.threads());
  }

  Progress& run() {
    executor_.threads().runWorkers(workers_, [&] { ahead_ ? workAhead(*ahead_) : work(); });
    for (std::future<void>& spare : spares_) spare.get();
    if (ahead_) ahead_->outcomes().finish();
    return outcomes_.finish();
  }

 private:
  void work() try {
    for (size_t wanted = 1;;) {
      const std::lock_guard core(executor_.threads().cores());
      const std::vector<QueuedInput> batch = take(wanted);
      if (batch.empty()) return;
      if (!hasSpares_ && executor_.devices().gpuStarted() && !hasSpares_.exchange(true)) {
        executor_.memory().lowerTo(uint64_t(kUsableGpuShare * double(executor_.devices().freeBytes())));
        startSpares(batch[0].remaining);
      }
      const uint64_t gpuBytes = process(sink_, outcomes_, batch, 2 * bytesPerWorker());
      wanted = nextBatchSize(gpuBytes / batch.size(), batch.back().remaining);
    }
  } catch (...) {
    outcomes_.abort();
  }

  /// The next input is previewed only while none is ready for the sink, which bounds those in between.
  void workAhead(Lookahead& ahead) try {
    const auto stopped = [&] { return outcomes_.stopped() || ahead.outcomes().aborted(); };
    for (;;) {
      const std::lock_guard core(executor_.threads().cores());
      std::optional<QueuedInput> settled;
      bool reads = false;
      executor_.threads().helpUntil([&] {
        if (stopped() || outcomes_.full()) return stopped();
        settled = ahead.takeSettled();
        reads = !settled && !taking_.exchange(true);
        return settled || reads || ahead.drained();
      });
      if (settled) {
        process(sink_, outcomes_, {&*settled, 1}, 0);
        ahead.preview().release(settled->input.part);
        continue;
      }
      if (!reads) return executor_.threads().wake();
      std::vector<QueuedInput> next = inputs_.next(1);
      next.empty() ? ahead.close(stopped) : ahead.hold(next.front());
      taking_ = next.empty();
      executor_.threads().wake();
      if (!next.empty()) process(ahead.preview(), ahead.outcomes(), next, 0);
    }
  } catch (...) {
    outcomes_.abort();
    ahead.outcomes().abort();
  }

  uint64_t bytesPerWorker() const { return executor_.memory().limit() / workers_; }

  /// Batches gain nothing on the CPU. They shrink towards the end, so that all workers finish together.
  size_t nextBatchSize(uint64_t gpuBytesPerInput, size_t remaining) const {
    if (gpuBytesPerInput == 0 || executor_.settings().failFast) return 1;
    return std::clamp<size_t>(std::min<size_t>(bytesPerWorker() / gpuBytesPerInput, remaining / workers_), 1,
                              kMaxBatchInputs);
  }

  /// Workers sleep while the GPU has their images, and spare ones use their cores meanwhile.
  void startSpares(size_t remaining) {
    const size_t count = std::min({kSpareWorkersPerCore * executor_.threads().size(), kMaxSpareWorkers,
                                   remaining / kInputsPerSpareWorker,
                                   size_t(executor_.devices().freeBytes() / kGpuBytesPerSpareWorker)});
    try {
      for (; spares_.size() < count; ++workers_)
        spares_.push_back(std::async(std::launch::async, [&] { work(); }));
    } catch (const std::system_error&) {
      // The system grants no more threads, and the run needs none.
    }
  }

  std::vector<QueuedInput> take(size_t wanted) {
    // Reading stdin may block for long, and the other threads help with earlier inputs meanwhile.
    bool mine = false;
    executor_.threads().helpUntil([&] {
      mine = !outcomes_.stopped() && !outcomes_.full() && !taking_.exchange(true);
      return mine || outcomes_.stopped();
    });
    if (!mine) return {};
    std::vector<QueuedInput> batch = inputs_.next(wanted);
    taking_ = false;
    executor_.threads().wake();
    return batch;
  }

  /// Gives the memory that the inputs needed on the GPU. If that fails, later batches are smaller, and each
  /// input is tried again: on the CPU under `auto`, and otherwise with the card to itself.
  uint64_t process(Consumer& sink, OutcomeQueue& outcomes, std::span<const QueuedInput> inputs,
                   uint64_t batchBytes, Attempt attempt = Attempt::Usual) {
    DeviceChooser& devices = executor_.devices();
    const uint64_t limit = executor_.memory().limit();
    std::vector<std::pair<const QueuedInput*, bool>> unfinished;
    std::string cause;
    Attempt next = attempt;
    {
      BatchRunner batch(executor_, sink, outcomes, batchBytes, attempt);
      try {
        batch.run(inputs);
        tellOfFallback();
        return batch.gpuBytes();
      } catch (const std::exception& error) {
        cause = causeOf(error, batch.loneBytes());
        if (attempt == Attempt::Usual && dynamic_cast<const DeviceError*>(&error) != nullptr) {
          next = devices.fallsBack() ? Attempt::OnCpu : Attempt::AloneOnGpu;
          if (!batch.loneBytes()) executor_.memory().lowerTo(limit / 2);
        }
        const bool mayGoBetter = next != attempt || inputs.size() > 1 || batch.gathered();
        for (size_t place = batch.delivered(); place < inputs.size(); ++place)
          unfinished.emplace_back(&inputs[place], mayGoBetter && batch.mayRepeat(place));
      }
    }
    if (next != attempt && next == Attempt::OnCpu) {
      devices.countFailure(cause);
      if (!devices.gpuStarted()) executor_.memory().restore();
    }
    for (const auto& [queued, repeats] : unfinished) {
      if (repeats) {
        process(sink, outcomes, {queued, 1}, 0, next);
        continue;
      }
      Outcome failed{queued->input, Record(queued->input.name)};
      failed.record.setStatus(Status::Error, cause);
      outcomes.deliver(queued->index, std::move(failed));
    }
    return 0;
  }

  void tellOfFallback() {
    if (const std::optional<std::string> remark = executor_.devices().takeRemark()) outcomes_.tell(*remark);
  }

  Executor& executor_;
  InputQueue& inputs_;
  Consumer& sink_;
  OutcomeQueue outcomes_;
  std::optional<Lookahead> ahead_;
  std::atomic<size_t> workers_;
  std::atomic<bool> taking_ = false;
  std::atomic<bool> hasSpares_ = false;
  /// Last, since their destructors wait for them.
  std::vector<std::future<void>> spares_;
};

Executor::Executor(Pipeline pipeline, StreamPool::OpenGpu openGpu)
    : settings_(pipeline.settings),
      threads_(settings_.threads),
      streams_(threads_, settings_.device.index, profile(), std::move(openGpu)),
      devices_(settings_.device, streams_, threads_.size()),
      memory_(settings_.memoryBytes, threads_),
      pipeline_(std::move(pipeline)) {}

int Executor::run() {
  Sink& sink = *pipeline_.sink;
  std::vector<Input> inputs = sink.findInputs(pipeline_, threads_);
  std::vector<Input> missing = pipeline_.joinTables(inputs);
  OutputPlan& outputs = outputs_.emplace(inputs, pipeline_.source.otherFiles);
  sink.planOutputs(pipeline_, inputs, outputs);
  planArchives(inputs);
  outputs.settle(settings_.resume && !settings_.dryRun);
  if (pipeline_.idleFlags) {
    for (const std::string& remark : pipeline_.idleFlags(outputs.extensions())) warnOfUsage(remark);
  }
  // A GPU that was asked for and is missing fails the run once, not each input.
  if (settings_.device.kind == DeviceRequest::Kind::Cuda && !settings_.dryRun) devices_.lease({});
  sink.start(*this, inputs);

  std::ranges::move(missing, std::back_inserter(inputs));
  Preview* preview = settings_.dryRun ? nullptr : sink.preview();
  const size_t inShard = preview == nullptr ? 0 : std::ranges::count_if(inputs, [&](const Input& input) {
    return settings_.shard.holds(input);
  });
  InputQueue queue(std::move(inputs), preview == nullptr ? settings_.shard : Shard(), settings_.read);
  Pass pass(*this, queue, preview != nullptr && queue.total() ? inShard : queue.total(), sink, true, preview);
  Progress& progress = pass.run();
  if (queue.foundNothing()) throw UsageError("no inputs: none was named, and stdin is empty");
  for (ArchiveOutput& archive : archives_) {
    if (settings_.failFast && progress.exitCode() != kExitOk) {
      progress.hideBar();
      printProblem(archive.path() + " is incomplete, and was not written");
    } else if (!settings_.dryRun) {
      archive.finish(progress.exitCode() == kExitFailure);
    }
  }
  progress.printSummary(devices_.usedDevice(), stopwatch_.seconds(), pipeline_.source.passedOver.remark());
  if (settings_.profile) printProfile(profile_, devices_.usedDevice());
  sink.finish(progress.exitCode());
  if (const std::optional<std::string> remark = devices_.takeRemark()) printProblem(*remark);
  return progress.exitCode();
}

void Executor::warnOfUsage(const std::string& remark) const {
  if (settings_.strict) throw UsageError("{} (--strict)", remark);
  printProblem("warning: " + remark);
}

void Executor::planArchives(const std::vector<Input>& inputs) {
  std::vector<Input> others = std::exchange(pipeline_.source.passedOver.members, {});
  std::erase_if(others, [&](const Input& other) { return !settings_.shard.holds(other); });
  for (const Destination& destination : pipeline_.source.destinations) {
    if (!destination.isArchive()) continue;
    const bool isMain = &destination == pipeline_.source.destinations.data();
    ArchiveOutput& archive =
        archives_.emplace_back(destination, isMain ? std::exchange(others, {}) : std::vector<Input>());
    if (pipeline_.copying()) archive.repeatSamplesOf(inputs);
    archive.planOutputs(outputs_.value());
  }
  if (archives_.empty() || pipeline_.operations.empty()) return;
  const auto second = std::ranges::find_if(inputs, [](const Input& input) {
    return input.member && input.problem.empty() && input.member->sample != withoutExtension(input.name);
  });
  if (second != inputs.end())
    warnOfUsage(fmt::format(
        "{} is taken for a picture of its own, with its own random draws; if it is a mask or an array "
        "of its sample, unpack the archive and move it with --each and --mask",
        second->path));
}

bool Executor::isInArchive(std::string_view output) const {
  return std::ranges::any_of(archives_, [&](const ArchiveOutput& archive) { return archive.holds(output); });
}

void Executor::survey(std::vector<Input> inputs, Consumer& sink) {
  InputQueue queue(std::move(inputs), {}, settings_.read);
  Pass(*this, queue, queue.total(), sink, false).run();
}

void Executor::withStream(double cpuSeconds, const std::function<void(Stream&)>& work) {
  try {
    return work(*devices_.lease({cpuSeconds, kGpuSecondsPerWait, cpuSeconds}));
  } catch (const DeviceError& error) {
    if (!devices_.fallsBack()) throw;
    devices_.countFailure(error.what());
  }
  work(*streams_.lease(false));
}

}  // namespace warpix
