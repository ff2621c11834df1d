#include "core/turns.hpp"

#include <utility>

namespace warpix {
namespace {

thread_local Turns* turnsOfThread = nullptr;

}  // namespace

Turns::Turn::Turn(Turns& turns) : turns_(turns), outer_(std::exchange(turnsOfThread, &turns)) {
  std::unique_lock lock(turns.mutex_);
  turns.freed_.wait(lock, [&] { return turns.free_ > 0; });
  --turns.free_;
}

Turns::Turn::~Turn() {
  turnsOfThread = outer_;
  turns_.freeCore();
}

Turns::Asleep::Asleep() : turns_(std::exchange(turnsOfThread, nullptr)) {
  if (turns_ != nullptr) turns_->freeCore();
}

Turns::Asleep::~Asleep() {
  if (turns_ == nullptr) return;
  turnsOfThread = turns_;
  const std::lock_guard lock(turns_->mutex_);
  --turns_->free_;
}

void Turns::freeCore() {
  std::unique_lock lock(mutex_);
  if (++free_ <= 0) return;
  lock.unlock();
  freed_.notify_one();
}

}  // namespace warpix
