// The bound that --memory puts on the images in flight.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/thread_pool.hpp"

namespace warpix {

/// Requests are granted in the order they came, and one that is over the whole limit runs alone.
class MemoryBudget {
 public:
  MemoryBudget(uint64_t limit, ThreadPool& threads) : limit_(limit), threads_(threads) {}

  /// While it waits, the thread helps with the images that hold the memory. It must hold none itself.
  void acquire(uint64_t bytes) {
    const uint64_t ticket = nextTicket_++;
    threads_.helpUntil([&] {
      const uint64_t used = used_;
      return serving_ == ticket && (used == 0 || used + bytes <= limit_);
    });
    used_ += bytes;
    ++serving_;
    threads_.wake();
  }

  void release(uint64_t bytes) {
    if (bytes == 0) return;
    used_ -= bytes;
    threads_.wake();
  }

 private:
  uint64_t limit_;
  ThreadPool& threads_;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<uint64_t> nextTicket_ = 0;
  std::atomic<uint64_t> serving_ = 0;
};

}  // namespace warpix
