// A queue of work on the CPU or on a GPU. Algorithms are written once against it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/image.hpp"
#include "core/profile.hpp"
#include "core/thread_pool.hpp"
#include "device/gpu.hpp"

namespace warpix {

/// Work runs in the order given; on a GPU it may still be running when a call returns, except for downloads.
/// One thread uses a stream at a time, and the stream outlives the memory that it allocated.
class Stream {
 public:
  /// Runs on `gpu` if there is one, and otherwise on `threads`.
  explicit Stream(ThreadPool& threads, std::unique_ptr<GpuQueue> gpu = nullptr, Profile* profile = nullptr)
      : threads_(threads), gpu_(std::move(gpu)), profile_(profile) {}

  bool onGpu() const { return gpu_ != nullptr; }
  /// Null on the CPU.
  GpuQueue* gpu() const { return gpu_.get(); }
  ThreadPool& threads() const { return threads_; }

  /// Uninitialised memory of this device. It may be dropped while queued work still uses it.
  Image image(const ImageShape& shape) { return Image(shape, allocator()); }
  template <class T>
  Buffer array(size_t count) {
    return Buffer(count * sizeof(T), allocator());
  }

  /// A kernel is a plain struct with a `kName`, and a `launch` overload for each back end.
  template <class Kernel>
  void run(const Kernel& kernel) {
    if constexpr (kWithCuda) {
      if (gpu_) return runOnGpu(Kernel::kName, [&] { launch(kernel, gpu_->handle()); });
    }
    const ScopedTimer timer(profile_, Kernel::kName, Profile::Kind::Kernel);
    launch(kernel, threads_);
  }

  void zero(void* deviceMemory, size_t bytes);
  /// The host memory is free for reuse on return.
  void upload(void* deviceMemory, const void* hostMemory, size_t bytes);
  /// Waits for the work before it.
  void download(void* hostMemory, const void* deviceMemory, size_t bytes);
  void wait();

  /// The image itself if it is there already, or else a copy.
  Image toDevice(Image image);
  Image toHost(Image image);
  /// Replaces images in the memory of this stream's GPU by copies on the host, with few waits.
  void moveToHost(std::span<Image* const> images);
  /// Always a copy of a host image.
  Image copyToDevice(const Image& image);

  template <class T>
  Buffer upload(std::span<const T> values) {
    Buffer buffer = array<T>(values.size());
    upload(buffer.data(), values.data(), values.size_bytes());
    return buffer;
  }
  template <class T>
  std::vector<T> download(const T* deviceMemory, size_t count) {
    std::vector<T> values(count);
    download(values.data(), deviceMemory, count * sizeof(T));
    return values;
  }

 private:
  Allocator& allocator() { return gpu_ ? *gpu_ : hostAllocator(); }
  void runOnGpu(const char* name, const std::function<void()>& enqueue);

  ThreadPool& threads_;
  std::unique_ptr<GpuQueue> gpu_;
  Profile* profile_;
};

}  // namespace warpix
