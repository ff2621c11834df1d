#include "pipeline/lookahead.hpp"

namespace warpix {

void Lookahead::hold(QueuedInput& input) {
  input.input.part = input.index;
  QueuedInput copy = input;
  const std::lock_guard lock(mutex_);
  held_.push_back(std::move(copy));
  ++seen_;
}

void Lookahead::close(const std::function<bool()>& stopped) {
  threads_.helpUntil([&] { return outcomes_.isNext(seen_) || stopped(); });
  if (outcomes_.aborted() || stopped()) return;
  preview_.end();
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

std::optional<QueuedInput> Lookahead::takeSettled() {
  const std::lock_guard lock(mutex_);
  while (!held_.empty() && held_.front().index < outcomes_.emitted()) {
    held_.front().previewed = preview_.settled(held_.front().index);
    if (!held_.front().previewed) break;
    QueuedInput next = std::move(held_.front());
    held_.pop_front();
    if (settings_.shard.holds(next.input) || (next.input.isStdin() && !next.input.problem.empty())) {
      next.index = given_++;
      return next;
    }
    preview_.release(next.index);
  }
  return std::nullopt;
}

bool Lookahead::drained() {
  const std::lock_guard lock(mutex_);
  return closed_ && held_.empty();
}

}  // namespace warpix
