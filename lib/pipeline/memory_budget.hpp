// The bound that --memory puts on the images in flight.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "core/thread_pool.hpp"

namespace warpix {

/// The earliest input that waits is served first, and a request that is over the whole limit runs alone.
class MemoryBudget {
 public:
  MemoryBudget(uint64_t limit, ThreadPool& threads) : asked_(limit), limit_(limit), threads_(threads) {}

  uint64_t limit() const { return limit_; }
  uint64_t used() {
    const std::lock_guard lock(mutex_);
    return used_;
  }
  /// For as long as a device with less memory takes the images.
  void lowerTo(uint64_t limit) {
    const std::lock_guard lock(mutex_);
    limit_ = std::min<uint64_t>(limit_, limit);
  }
  void restore() { limit_ = asked_; }

  /// `index` is the input's place in the run. The thread must hold no memory, and while it waits, it helps
  /// those that do. It does not wait once `urgent()`.
  void acquire(uint64_t bytes, size_t index, const std::function<bool()>& urgent) {
    bool othersWait = false;
    const auto take = [&] {
      const std::lock_guard lock(mutex_);
      const bool first = *waiting_.insert(index).first == *waiting_.begin();
      if (!(first && (used_ == 0 || used_ + bytes <= limit_)) && !urgent()) return false;
      used_ += bytes;
      waiting_.erase(index);
      othersWait = !waiting_.empty();
      return true;
    };
    if (!take()) threads_.helpUntil(take);
    if (othersWait) threads_.wake();
  }

  void release(uint64_t bytes) {
    std::unique_lock lock(mutex_);
    used_ -= bytes;
    if (bytes == 0 || waiting_.empty()) return;
    lock.unlock();
    threads_.wake();
  }

 private:
  const uint64_t asked_;
  std::atomic<uint64_t> limit_;
  ThreadPool& threads_;
  std::mutex mutex_;
  uint64_t used_ = 0;
  std::set<size_t> waiting_;
};

}  // namespace warpix
