// Device memory that one stream has released, kept for its next image.
#pragma once

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

#include "kernels/common/portable.hpp"

namespace warpix {

/// CUDA's pool is shared, so many streams that allocate from it wait for one another. Any thread may call.
class IdleBlocks {
 public:
  /// What to allocate for `bytes`, so that the next image's slightly different size finds the block.
  static size_t sizeClass(size_t bytes) {
    constexpr size_t kLargestCoarse = size_t(2) << 20;
    return bytes <= kLargestCoarse ? std::bit_ceil(bytes) : roundUpTo(bytes, std::bit_floor(bytes) / 8);
  }

  /// Null if there is none.
  void* take(size_t size) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](Block b) { return b.size == size; });
    if (found == blocks_.end()) return nullptr;
    void* memory = found->memory;
    bytes_ -= size;
    blocks_.erase(found);
    return memory;
  }

  void put(void* memory, size_t size) {
    const std::lock_guard lock(mutex_);
    blocks_.push_back({memory, size});
    bytes_ += size;
  }

  /// Hands the oldest blocks to `release` until few are left, and at most `bytes`.
  template <class Release>
  void trimTo(size_t bytes, Release&& release) {
    constexpr size_t kMostBlocks = 24;
    const std::lock_guard lock(mutex_);
    for (; bytes_ > bytes || blocks_.size() > kMostBlocks; blocks_.pop_front()) {
      release(blocks_.front().memory);
      bytes_ -= blocks_.front().size;
    }
  }

 private:
  struct Block {
    void* memory;
    size_t size;
  };

  std::mutex mutex_;
  std::deque<Block> blocks_;
  size_t bytes_ = 0;
};

}  // namespace warpix
