// Memory for more images than --memory holds, which are still addressed like any other.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "core/buffer.hpp"

namespace warpix {

/// Gives host memory up to a budget, and beyond it parts of mapped files in $TMPDIR or /tmp that have no
/// name. Those are not reused, and last as long as it does. Any thread may use it. Failures are Errors.
class SpillingMemory final : public Allocator {
 public:
  explicit SpillingMemory(uint64_t budget) : budget_(budget) {}
  SpillingMemory(const SpillingMemory&) = delete;
  SpillingMemory& operator=(const SpillingMemory&) = delete;
  ~SpillingMemory() override;

  void* allocate(size_t bytes) override;
  void release(void* memory, size_t bytes) noexcept override;
  bool onHost() const override { return true; }

  /// Hands the mapped pages back to the system. They keep their contents, and return when they are touched.
  void pageOut();

 private:
  void mapFile(size_t bytes);

  std::mutex mutex_;
  /// What is left of it.
  uint64_t budget_;
  std::vector<std::span<uint8_t>> files_;
  /// The unused end of the last file.
  std::span<uint8_t> free_;
  size_t mappedBytes_ = 0;
};

}  // namespace warpix
