// Streams for the CPU and one GPU. A GPU stream takes milliseconds to open, so they are kept for reuse.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "device/stream.hpp"

namespace warpix {

/// Any thread may use it. It outlives the memory that its streams allocate.
class StreamPool {
 public:
  /// The stream goes back to the pool when the lease ends.
  using Lease = std::unique_ptr<Stream, std::function<void(Stream*)>>;
  using OpenGpu = std::function<std::unique_ptr<GpuQueue>(int index, CoreSemaphore*)>;

  StreamPool(ThreadPool& threads, int gpuIndex, Profile* profile = nullptr, OpenGpu open = openGpuQueue)
      : threads_(threads), gpuIndex_(gpuIndex), profile_(profile), open_(std::move(open)) {}

  /// Throws DeviceError.
  Lease lease(bool onGpu) {
    if (!onGpu) return {new Stream(threads_, nullptr, profile_), std::default_delete<Stream>()};
    std::unique_ptr<Stream> stream;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      stream = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!stream) {
      const ScopedTimer timer(profile_, "start gpu");
      stream = std::make_unique<Stream>(threads_, open_(gpuIndex_, &threads_.cores()), profile_);
    }
    return {stream.release(), [this](Stream* returned) {
              const std::lock_guard lock(mutex_);
              idle_.emplace_back(returned);
            }};
  }

 private:
  ThreadPool& threads_;
  int gpuIndex_;
  Profile* profile_;
  OpenGpu open_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Stream>> idle_;
};

}  // namespace warpix
