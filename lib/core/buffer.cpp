#include "core/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <new>
#include <unordered_map>

#include "kernels/common/image_view.hpp"

namespace warpix {
namespace {

/// Keeps large blocks for reuse, since faulting in fresh pages costs more than most kernels do.
class HostPool final : public Allocator {
 public:
  void* allocate(size_t bytes) override {
    if (bytes < kSmallestPooled) return ::operator new(bytes, kAlignment);
    const size_t size = sizeClass(bytes);
    if (void* memory = takeIdle(size)) return memory;
    void* memory = mapPages(size);
    if (memory == nullptr) {
      const std::lock_guard lock(mutex_);
      trimTo(0);
      memory = mapPages(size);
    }
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }

  void release(void* memory, size_t bytes) noexcept override {
    if (bytes < kSmallestPooled) return ::operator delete(memory, kAlignment);
    const std::lock_guard lock(mutex_);
    const auto lent = oversized_.extract(memory);
    const size_t size = lent ? lent.mapped() : sizeClass(bytes);
    idle_.push_back({memory, size});
    idleBytes_ += size;
    trimTo(kMostIdleBytes);
  }

  bool onHost() const override { return true; }

 private:
  struct Block {
    void* memory;
    size_t size;
  };

  static constexpr std::align_val_t kAlignment{64};
  static constexpr size_t kMostIdleBytes = size_t(1) << 30;
#ifdef WARPIX_SANITIZED
  static constexpr size_t kSmallestPooled = SIZE_MAX;  // Sanitizers must see every block's bounds.
#else
  static constexpr size_t kSmallestPooled = size_t(128) << 10;
#endif

  /// Eight sizes per doubling.
  static size_t sizeClass(size_t bytes) { return roundUpTo(bytes, std::bit_floor(bytes) / 8); }

  static void* mapPages(size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }

  /// The smallest idle block of this size or up to twice it, since files of all sizes would otherwise keep
  /// missing. If there is none, as many idle bytes are unmapped as the caller is about to map, beyond a small
  /// reserve, so that the pool never adds much to the peak of the memory in use.
  void* takeIdle(size_t size) {
    constexpr size_t kReserve = size_t(16) << 20;
    const std::lock_guard lock(mutex_);
    const auto excess = [&](Block block) {
      return block.size - size;
    };  // It wraps for one that is too small.
    const auto found = std::ranges::min_element(idle_.rbegin(), idle_.rend(), {}, excess);
    if (found == idle_.rend() || excess(*found) > size) {
      trimTo(std::max(kReserve, idleBytes_ - std::min(idleBytes_, size)));
      return nullptr;
    }
    const Block block = *found;
    if (block.size != size) oversized_.emplace(block.memory, block.size);
    idle_.erase(std::next(found).base());
    idleBytes_ -= block.size;
    return block.memory;
  }

  void trimTo(size_t bytes) {
    for (; idleBytes_ > bytes; idle_.pop_front()) {
      munmap(idle_.front().memory, idle_.front().size);
      idleBytes_ -= idle_.front().size;
    }
  }

  std::mutex mutex_;
  std::deque<Block> idle_;  // Oldest first.
  size_t idleBytes_ = 0;
  /// The blocks in use that are larger than their size class.
  std::unordered_map<void*, size_t> oversized_;
};

}  // namespace

Allocator& hostAllocator() {
  static auto* const pool = new HostPool;  // Never destroyed: static buffers may outlive any other static.
  return *pool;
}

Buffer::Buffer(size_t bytes, Allocator& allocator)
    : data_(allocator.allocate(bytes + kBufferSlack)), size_(bytes), allocator_(&allocator) {}

Buffer::~Buffer() {
  if (allocator_ != nullptr) allocator_->release(data_, size_ + kBufferSlack);
}

}  // namespace warpix
