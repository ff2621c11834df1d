// Puts the outcomes of parallel workers back in the order of their inputs, and reports them.
#pragma once

#include <map>

#include "pipeline/progress.hpp"
#include "pipeline/sink.hpp"

namespace warpix {

/// Any thread may use it. It wakes the pool's waiters whenever its answers change.
class OutcomeQueue {
 public:
  /// Unless `reports`, failures are neither printed nor a reason to stop.
  OutcomeQueue(Consumer& sink, const RunSettings& settings, ThreadPool& threads, std::optional<size_t> total,
               bool reports, std::deque<ArchiveOutput>& archives)
      : sink_(sink),
        archives_(archives),
        settings_(settings),
        threads_(threads),
        reports_(reports),
        progress_(total, settings.quiet) {}

  /// Whoever finds the next outcome ready emits it, while the others go back to work.
  void deliver(size_t index, Outcome outcome) noexcept;
  /// Prints a message that is about no one input.
  void tell(std::string_view message);
  /// Ends the run with the current exception.
  void abort() noexcept;

  /// Whether all inputs before this one have been emitted, or the run was aborted.
  bool isNext(size_t index) const { return emitted_ == index || aborted_; }
  size_t emitted() const { return emitted_; }
  bool aborted() const { return aborted_; }
  /// Whether no further input is to be started.
  bool stopped() const { return stopped_; }
  /// Whether too many outcomes wait for an earlier one.
  bool full() const;

  /// After the last outcome. Throws what aborted the run, if anything did.
  Progress& finish();

 private:
  void emit(const Outcome& outcome);

  Consumer& sink_;
  std::deque<ArchiveOutput>& archives_;
  const RunSettings& settings_;
  ThreadPool& threads_;
  const bool reports_;
  const bool stdoutIsTerminal_ = stdoutIsTerminal();

  std::mutex queueing_;
  std::map<size_t, Outcome> waiting_;
  std::atomic<size_t> waitingBytes_ = 0;
  std::atomic<size_t> emitted_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> aborted_ = false;
  std::exception_ptr failure_;

  std::mutex printing_;
  Progress progress_;
};

}  // namespace warpix
