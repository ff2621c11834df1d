#include "device/gpu.hpp"

#include "core/error.hpp"

#if WARPIX_WITH_CUDA

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstring>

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
      stages_[i] = {pinned_.get() + i * kStageBytes, makeEvent(cudaEventDisableTiming)};
    }
  }

  ~CudaQueue() override { cudaStreamSynchronize(handle()); }

  CudaStream handle() const override { return stream_.get(); }

  void* allocate(size_t bytes) override {
    select();
    void* memory = nullptr;
    checkCuda(cudaMallocAsync(&memory, bytes, handle()), "an allocation");
    return memory;
  }

  void release(void* memory, size_t /*bytes*/) noexcept override {
    cudaSetDevice(index_);
    cudaFreeAsync(memory, handle());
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
      waitFor(stage);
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
      waitFor(stageAt(done));
      std::memcpy(static_cast<uint8_t*>(hostMemory) + done, stageAt(done).memory,
                  std::min(kStageBytes, bytes - done));
    }
  }

  void wait() override { checkCuda(cudaStreamSynchronize(handle()), "a kernel"); }

 private:
  /// Transfers pass through two small pinned buffers in turn, since pinning whole images costs more than
  /// copying them.
  struct Stage {
    uint8_t* memory;
    OwnedEvent transferred;
  };
  static constexpr size_t kStageBytes = size_t(1) << 20;

  /// CUDA's current device belongs to the thread, and a queue may move between threads.
  void select() const { checkCuda(cudaSetDevice(index_), "start-up"); }

  void transfer(const Stage& stage, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) const {
    checkCuda(cudaMemcpyAsync(to, from, bytes, kind, handle()), "a transfer");
    checkCuda(cudaEventRecord(stage.transferred.get(), handle()), "a transfer");
  }

  static void waitFor(const Stage& stage) {
    checkCuda(cudaEventSynchronize(stage.transferred.get()), "a kernel or transfer");
  }

  int index_;
  OwnedStream stream_;
  PinnedMemory pinned_;
  std::array<Stage, 2> stages_;
  size_t turn_ = 0;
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
