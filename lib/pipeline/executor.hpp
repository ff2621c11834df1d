// Runs a pipeline. It alone owns the threads, the queues, the memory budget, the choice of device and the
// retry on the CPU. Each worker takes a batch of inputs through all stages, so the stages of different
// batches overlap.
#pragma once

#include "pipeline/memory_budget.hpp"
#include "pipeline/pipeline.hpp"

namespace warpix {

class Executor {
 public:
  explicit Executor(Pipeline pipeline, StreamPool::OpenGpu openGpu = openGpuQueue);

  /// Checks the pipeline, and then runs it. Reports failures, progress and the summary on stderr, and gives
  /// the exit code.
  int run();

  // For Sink::start().
  /// Runs the operations into another consumer, for results that depend on every input. It takes all shards,
  /// goes on after any failure, and reports none.
  void survey(std::vector<Input> inputs, Consumer& sink);
  /// Calls `work` on the device that suits its cost, and again on the CPU if `auto` chose a GPU that fails.
  void withStream(double cpuSeconds, const std::function<void(Stream&)>& work);

  /// For anything else that all outputs depend on.
  void addToFingerprint(Fingerprint more) { pipeline_.recipe.add(more); }

  const Pipeline& pipeline() const { return pipeline_; }
  const RunSettings& settings() const { return settings_; }
  ThreadPool& threads() { return threads_; }
  StreamPool& streams() { return streams_; }
  DeviceChooser& devices() { return devices_; }
  MemoryBudget& memory() { return memory_; }
  const OutputPlan& outputs() const { return outputs_.value(); }
  bool isInArchive(std::string_view output) const;
  /// Null without --profile.
  Profile* profile() { return settings_.profile ? &profile_ : nullptr; }

 private:
  class Pass;

  void planArchives(const std::vector<Input>& inputs);
  /// A warning before the run, which under --strict is a UsageError.
  void warnOfUsage(const std::string& remark) const;

  const RunSettings settings_;
  Stopwatch stopwatch_;
  Profile profile_;
  ThreadPool threads_;
  StreamPool streams_;
  DeviceChooser devices_;
  MemoryBudget memory_;
  std::optional<OutputPlan> outputs_;
  std::deque<ArchiveOutput> archives_;
  /// Last, since it may hold the streams' memory.
  Pipeline pipeline_;
};

}  // namespace warpix
