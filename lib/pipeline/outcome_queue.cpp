#include "pipeline/outcome_queue.hpp"

#include "pipeline/tuning.hpp"

namespace warpix {

void OutcomeQueue::deliver(size_t index, Outcome outcome) noexcept try {
  const auto weightOf = [](const Outcome& waiting) {
    size_t bytes = waiting.text.size() + waiting.record.fieldBytes() + kOutcomeOverheadBytes;
    for (const PendingMember& member : waiting.members) bytes += member.contents.size();
    return bytes;
  };
  if (reports_ && settings_.failFast && outcome.record.status() == Status::Error) stopped_ = true;
  std::unique_lock lock(queueing_);
  waitingBytes_ += weightOf(outcome);
  waiting_.emplace(index, std::move(outcome));
  const size_t before = emitted_;
  while (auto next = waiting_.extract(emitted_)) {
    lock.unlock();
    emit(next.mapped());
    waitingBytes_ -= weightOf(next.mapped());
    lock.lock();
    ++emitted_;
  }
  const bool changed = emitted_ != before || stopped_;
  lock.unlock();
  if (changed) threads_.wake();
} catch (...) {
  abort();
}

void OutcomeQueue::emit(const Outcome& outcome) {
  const std::lock_guard lock(printing_);
  const Status status = outcome.record.status();
  const bool problem = reports_ && (status == Status::Error || status == Status::NoModel);
  if (problem || stdoutIsTerminal_) progress_.hideBar();
  const std::string& name = outcome.input.isStdin() ? outcome.input.name : outcome.input.path;
  if (reports_) {
    for (const Warning& warning : outcome.warnings) progress_.warn(name, warning);
  }
  if (reports_ && !settings_.dryRun && !archives_.empty()) {
    for (ArchiveOutput& archive : archives_) archive.add(outcome.input, outcome.members);
    if (status == Status::Skipped) archives_.front().passOver(outcome.input);
  }
  if (problem) printProblem(fmt::format("{}: {}", name, outcome.record.message()));
  sink_.emit(outcome, settings_);
  progress_.count(status);
  if (reports_ && settings_.failFast && progress_.exitCode() != kExitOk) stopped_ = true;
}

void OutcomeQueue::tell(std::string_view message) {
  const std::lock_guard lock(printing_);
  progress_.hideBar();
  printProblem(message);
}

void OutcomeQueue::abort() noexcept {
  if (!aborted_.exchange(true)) failure_ = std::current_exception();
  stopped_ = true;
  threads_.wake();
}

bool OutcomeQueue::full() const {
  // Images for an archive wait here too, and the batches of all workers have to fit.
  return waitingBytes_ >= kMaxWaitingBytes + (archives_.empty() ? 0 : settings_.memoryBytes / 4);
}

Progress& OutcomeQueue::finish() {
  if (failure_) std::rethrow_exception(failure_);
  return progress_;
}

}  // namespace warpix
