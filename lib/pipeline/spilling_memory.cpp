#include "pipeline/spilling_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "kernels/common/portable.hpp"

namespace warpix {

SpillingMemory::~SpillingMemory() {
  for (const std::span<uint8_t> file : files_) munmap(file.data(), file.size());
}

void* SpillingMemory::allocate(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= budget_) {
    budget_ -= bytes;
    return hostAllocator().allocate(bytes);
  }
  bytes = roundUpTo<size_t>(bytes, 64);
  // Files grow, so that they stay few.
  if (bytes > free_.size()) mapFile(std::max({bytes, size_t(16) << 20, mappedBytes_ / 8}));
  return std::exchange(free_, free_.subspan(bytes)).data();
}

void SpillingMemory::release(void* memory, size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  const auto holds = [&](std::span<uint8_t> file) {
    return uintptr_t(memory) - uintptr_t(file.data()) < file.size();
  };
  if (std::ranges::any_of(files_, holds)) return;
  hostAllocator().release(memory, bytes);
  budget_ += bytes;
}

void SpillingMemory::pageOut() {
  const std::lock_guard lock(mutex_);
  for (const std::span<uint8_t> file : files_) madvise(file.data(), file.size(), MADV_DONTNEED);
}

void SpillingMemory::mapFile(size_t bytes) {
  const char* variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != 0 ? variable : "/tmp";
  std::string path = folder + "/.warpix-images-XXXXXX";
  void* memory = MAP_FAILED;
  if (const int descriptor = mkstemp(path.data()); descriptor >= 0) {
    unlink(path.c_str());
    // A full disk must show here, since on a later write it would end the process.
    errno = posix_fallocate(descriptor, 0, off_t(bytes));
    if (errno == 0) memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
  }
  if (memory == MAP_FAILED)
    throw Error("cannot keep images in {}: {}; raise --memory, or set TMPDIR", folder, systemMessage());
  free_ = files_.emplace_back(static_cast<uint8_t*>(memory), bytes);
  mappedBytes_ += bytes;
}

}  // namespace warpix
