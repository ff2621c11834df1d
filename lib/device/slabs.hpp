// Small device buffers, cut from large blocks. CUDA's pool is shared, so the thousands of buffers of many
// streams' batches would wait for one another there.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "kernels/common/portable.hpp"

namespace warpix {

/// For one stream, whose order makes it safe to reuse a slab at once. Any thread may call.
class Slabs {
 public:
  /// Each stream keeps one slab, so that 32 of them take an eighth of a card that has little room.
  static size_t slabBytesFor(size_t freeBytes) {
    return std::clamp(std::bit_floor(freeBytes / 256), size_t(1) << 20, size_t(32) << 20);
  }

  /// `freeSlab` gets each one back that is empty, except the one being filled.
  Slabs(size_t slabBytes, std::function<void*(size_t)> newSlab, std::function<void(void*)> freeSlab)
      : slabBytes_(slabBytes), newSlab_(std::move(newSlab)), freeSlab_(std::move(freeSlab)) {}
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;
  ~Slabs() {
    for (const auto& [slab, buffers] : live_) freeSlab_(slab);
  }

  /// A slab that is given up for want of room then wastes at most a quarter.
  size_t largestBuffer() const { return slabBytes_ / 4; }

  void* allocate(size_t bytes) {
    constexpr size_t kAlignment = 256;
    const std::lock_guard lock(mutex_);
    if (current_ == nullptr || used_ + bytes > slabBytes_) {
      current_ = static_cast<uint8_t*>(newSlab_(slabBytes_));
      used_ = 0;
    }
    ++live_[current_];
    return current_ + std::exchange(used_, roundUpTo(used_ + bytes, kAlignment));
  }

  void release(void* buffer) {
    const std::lock_guard lock(mutex_);
    const auto slab = std::prev(live_.upper_bound(static_cast<uint8_t*>(buffer)));
    if (--slab->second != 0) return;
    if (slab->first == current_) {
      used_ = 0;
      return;
    }
    freeSlab_(slab->first);
    live_.erase(slab);
  }

 private:
  size_t slabBytes_;
  std::function<void*(size_t)> newSlab_;
  std::function<void(void*)> freeSlab_;
  std::mutex mutex_;
  /// How many buffers each slab holds.
  std::map<uint8_t*, size_t> live_;
  uint8_t* current_ = nullptr;
  size_t used_ = 0;
};

}  // namespace warpix
