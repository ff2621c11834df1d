#include "device/gpu.hpp"

#include "core/error.hpp"

#if WARPIX_WITH_CUDA

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/turns.hpp"
#include "device/idle_blocks.hpp"

namespace warpix {
namespace {

void checkCuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next launch would be blamed.
  if (status == cudaErrorMemoryAllocation) throw DeviceError("the GPU is out of memory");
  throw DeviceError("the GPU failed in {}: {}", action, cudaGetErrorString(status));
}

template <auto Destroy>
struct CudaDeleter {
  void operator()(auto* handle) const { Destroy(handle); }
};
using OwnedStream = std::unique_ptr<CUstream_st, CudaDeleter<cudaStreamDestroy>>;
using OwnedEvent = std::unique_ptr<CUevent_st, CudaDeleter<cudaEventDestroy>>;
using PinnedMemory = std::unique_ptr<uint8_t, CudaDeleter<cudaFreeHost>>;

OwnedEvent makeEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  checkCuda(cudaEventCreateWithFlags(&event, flags), "start-up");
  return OwnedEvent(event);
}

std::atomic<int> liveCudaQueues = 0;

/// Spinning answers soonest, which suits a lone image. Among many, the core has better things to do.
bool waitsSleep() { return liveCudaQueues > 2; }

class CudaQueue final : public GpuQueue {
 public:
  explicit CudaQueue(int index) : index_(index) {
    select();
    cudaMemPool_t pool = nullptr;
    uint64_t keepEverything = UINT64_MAX;  // Giving memory back to the driver stalls every stream.
    checkCuda(cudaDeviceGetDefaultMemPool(&pool, index), "start-up");
    checkCuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepEverything), "start-up");
    cudaStream_t stream = nullptr;
    checkCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "start-up");
    stream_.reset(stream);
    void* pinned = nullptr;
    checkCuda(cudaMallocHost(&pinned, stages_.size() * kStageBytes), "start-up");
    pinned_.reset(static_cast<uint8_t*>(pinned));
    for (size_t i = 0; i < stages_.size(); ++i) {
      stages_[i] = {pinned_.get() + i * kStageBytes, makeEvent(kSleepingEvent)};
    }
    drained_ = makeEvent(kSleepingEvent);
    ++liveCudaQueues;
  }

  ~CudaQueue() override {
    keepIdleWithin(0);
    cudaStreamSynchronize(handle());
    --liveCudaQueues;
  }

  CudaStream handle() const override { return stream_.get(); }

  void* allocate(size_t bytes) override {
    const size_t size = blockSize(bytes);
    void* memory = idle_.take(size);
    if (memory != nullptr) return memory;
    select();
    if (cudaMallocAsync(&memory, size, handle()) == cudaSuccess) return memory;
    cudaGetLastError();
    keepIdleWithin(0);
    checkCuda(cudaMallocAsync(&memory, size, handle()), "an allocation");
    return memory;
  }

  void release(void* memory, size_t bytes) noexcept override {
    if (!keepsBlocks_ || bytes > kMostIdleBytes) return giveBack(memory);
    idle_.put(memory, blockSize(bytes));
    keepIdleWithin(kMostIdleBytes);
  }

  void run(const char* name, const std::function<void()>& enqueue) override {
    select();
    enqueue();
    checkCuda(cudaGetLastError(), name);
  }

  double time(const std::function<void()>& enqueue) override {
    select();
    const OwnedEvent start = makeEvent(cudaEventDefault);
    const OwnedEvent stop = makeEvent(cudaEventDefault);
    checkCuda(cudaEventRecord(start.get(), handle()), "timing");
    enqueue();
    checkCuda(cudaEventRecord(stop.get(), handle()), "timing");
    wait();
    float milliseconds = 0;
    checkCuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing");
    return milliseconds / 1e3;
  }

  void zero(void* deviceMemory, size_t bytes) override {
    select();
    checkCuda(cudaMemsetAsync(deviceMemory, 0, bytes, handle()), "clearing memory");
  }

  void upload(void* deviceMemory, const void* hostMemory, size_t bytes) override {
    select();
    for (size_t done = 0; done < bytes; done += kStageBytes) {
      const size_t size = std::min(kStageBytes, bytes - done);
      const Stage& stage = stages_[turn_++ % stages_.size()];
      waitFor(stage.transferred);
      std::memcpy(stage.memory, static_cast<const uint8_t*>(hostMemory) + done, size);
      transfer(stage, static_cast<uint8_t*>(deviceMemory) + done, stage.memory, size, cudaMemcpyHostToDevice);
    }
  }

  void download(void* hostMemory, const void* deviceMemory, size_t bytes) override {
    select();
    const auto stageAt = [&](size_t offset) -> Stage& {
      return stages_[offset / kStageBytes % stages_.size()];
    };
    const auto request = [&](size_t offset) {
      transfer(stageAt(offset), stageAt(offset).memory, static_cast<const uint8_t*>(deviceMemory) + offset,
               std::min(kStageBytes, bytes - offset), cudaMemcpyDeviceToHost);
    };
    request(0);
    for (size_t done = 0; done < bytes; done += kStageBytes) {
      if (done + kStageBytes < bytes) request(done + kStageBytes);
      waitFor(stageAt(done).transferred);
      std::memcpy(static_cast<uint8_t*>(hostMemory) + done, stageAt(done).memory,
                  std::min(kStageBytes, bytes - done));
    }
  }

  void wait() override {
    if (!waitsSleep()) return checkCuda(cudaStreamSynchronize(handle()), "a kernel");
    select();
    if (cudaStreamQuery(handle()) == cudaSuccess) return;
    checkCuda(cudaEventRecord(drained_.get(), handle()), "a kernel");
    waitFor(drained_);
  }

 private:
  /// Transfers pass through two small pinned buffers in turn, since pinning whole images costs more than
  /// copying them.
  struct Stage {
    uint8_t* memory;
    OwnedEvent transferred;
  };
  static constexpr size_t kStageBytes = size_t(1) << 20;
  static constexpr unsigned kSleepingEvent = cudaEventDisableTiming | cudaEventBlockingSync;

  static constexpr size_t kMostIdleBytes = size_t(40) << 20;

  size_t blockSize(size_t bytes) const {
    return keepsBlocks_ && bytes <= kMostIdleBytes ? IdleBlocks::sizeClass(bytes) : bytes;
  }

  void giveBack(void* memory) const noexcept {
    makeCurrent();
    cudaFreeAsync(memory, handle());
  }

  void keepIdleWithin(size_t bytes) noexcept {
    idle_.trimTo(bytes, [&](void* memory) { giveBack(memory); });
  }

  /// CUDA's current device belongs to the thread, and a queue may move between threads. Setting it takes a
  /// lock that all threads share, and nothing else in the program changes it.
  cudaError_t makeCurrent() const noexcept {
    thread_local int current = -1;
    if (current == index_) return cudaSuccess;
    const cudaError_t status = cudaSetDevice(index_);
    if (status == cudaSuccess) current = index_;
    return status;
  }
  void select() const { checkCuda(makeCurrent(), "start-up"); }

  void transfer(const Stage& stage, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) const {
    checkCuda(cudaMemcpyAsync(to, from, bytes, kind, handle()), "a transfer");
    checkCuda(cudaEventRecord(stage.transferred.get(), handle()), "a transfer");
  }

  static void waitFor(const OwnedEvent& event) {
    cudaError_t status = cudaEventQuery(event.get());
    while (status == cudaErrorNotReady && !waitsSleep()) status = cudaEventQuery(event.get());
    if (status == cudaErrorNotReady) {
      const Turns::Asleep asleep;
      status = cudaEventSynchronize(event.get());
    }
    checkCuda(status, "a kernel or transfer");
  }

  int index_;
  OwnedStream stream_;
  PinnedMemory pinned_;
  std::array<Stage, 2> stages_;
  OwnedEvent drained_;
  size_t turn_ = 0;
  /// The first queues allocate exactly, which lets compute-sanitizer see every bound.
  const bool keepsBlocks_ = waitsSleep();
  IdleBlocks idle_;
};

int countGpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw NoGpuError("no NVIDIA driver is installed");
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw NoGpuError(fmt::format("the driver supports CUDA {}, and this build needs {}", driver / 1000,
                                 CUDART_VERSION / 1000));
  }
  if (status == cudaErrorNoDevice) throw NoGpuError(cudaGetErrorString(status));
  if (status != cudaSuccess) throw DeviceError("no usable GPU: {}", cudaGetErrorString(status));
  return count;
}

}  // namespace

std::vector<GpuInfo> listGpus() {
  std::vector<GpuInfo> gpus;
  for (int index = 0, count = countGpus(); index < count; ++index) {
    cudaDeviceProp properties{};
    checkCuda(cudaGetDeviceProperties(&properties, index), "start-up");
    gpus.push_back({properties.name, properties.major * 10 + properties.minor, properties.totalGlobalMem});
  }
  return gpus;
}

std::unique_ptr<GpuQueue> openGpuQueue(int index) {
  const int count = countGpus();
  if (index >= count)
    throw NoGpuError(fmt::format("there is no cuda:{}; the last is cuda:{}", index, count - 1));
  return std::make_unique<CudaQueue>(index);
}

}  // namespace warpix

#else

namespace warpix {

constexpr const char* kBuiltWithoutCuda = "warpix was built without CUDA";

std::vector<GpuInfo> listGpus() { throw NoGpuError(kBuiltWithoutCuda); }

std::unique_ptr<GpuQueue> openGpuQueue(int /*index*/) { throw NoGpuError(kBuiltWithoutCuda); }

}  // namespace warpix

#endif
