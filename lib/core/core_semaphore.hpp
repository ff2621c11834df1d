// Limits the running workers to the number of cores, when there are more workers than that.
#pragma once

#include <condition_variable>
#include <mutex>

namespace warpix {

class CoreSemaphore {
 public:
  explicit CoreSemaphore(int cores) : free_(cores) {}

  /// Waits for a free core. With unlock(), this suits std::lock_guard.
  void lock() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    std::unique_lock lock(mutex_);
    if (++free_ <= 0) return;
    lock.unlock();
    freed_.notify_one();
  }

  /// Runs a blocking call, and lends the caller's core to another worker meanwhile. Waking never blocks,
  /// which rules out deadlock on a buffer that the waking thread holds.
  template <class Call>
  auto whileBlocked(const Call& call) {
    struct Reclaim {
      CoreSemaphore& cores;
      ~Reclaim() {
        const std::lock_guard lock(cores.mutex_);
        --cores.free_;
      }
    };
    unlock();
    const Reclaim reclaim{*this};
    return call();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
};

}  // namespace warpix
