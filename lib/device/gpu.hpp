// GPUs, without CUDA's headers. Failures are DeviceErrors.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "kernels/common/portable.hpp"

namespace warpix {

constexpr bool kWithCuda = WARPIX_WITH_CUDA;

struct GpuInfo {
  std::string name;
  /// Such as 90 for sm_90.
  int architecture;
  size_t memoryBytes;
};

struct Download {
  void* hostMemory;
  const void* deviceMemory;
  size_t bytes;
};

/// A CUDA stream, with pooled device memory that is allocated and released in the stream's order.
class GpuQueue : public Allocator {
 public:
  bool onHost() const final { return false; }

  virtual CudaStream handle() const = 0;
  /// Of the card, as the driver sees it.
  virtual uint64_t freeBytes() const = 0;
  /// Calls `enqueue`, which launches kernels on handle(), and reports a launch that failed.
  virtual void run(const char* name, const std::function<void()>& enqueue) = 0;
  /// Waits for what `enqueue` queues, and gives the seconds that the GPU spent on it.
  virtual double time(const std::function<void()>& enqueue) = 0;
  virtual void zero(void* deviceMemory, size_t bytes) = 0;
  virtual void upload(void* deviceMemory, const void* hostMemory, size_t bytes) = 0;
  virtual void download(void* hostMemory, const void* deviceMemory, size_t bytes) = 0;
  /// Small pieces may share one wait for the GPU.
  virtual void downloadAll(std::span<const Download> pieces) {
    for (const Download& piece : pieces) download(piece.hostMemory, piece.deviceMemory, piece.bytes);
  }
  /// Host memory that kernels can write, for a small result. It serves until the next transfer, and may be
  /// empty.
  virtual std::span<uint8_t> mappedMemory() { return {}; }
  virtual void wait() = 0;
};

/// At least one GPU, or an error that says why there is none.
std::vector<GpuInfo> listGpus();

class CoreSemaphore;

/// The first call starts CUDA. The queue has a memory pool of the library's own, and leaves each calling
/// thread's current device as it was. While it waits for the GPU, it lends a core of `cores`.
std::unique_ptr<GpuQueue> openGpuQueue(int index, CoreSemaphore* cores = nullptr);

/// For a program in which nothing else uses CUDA. Restoring a thread's context after each call takes time.
void stopRestoringCudaContexts();

}  // namespace warpix
