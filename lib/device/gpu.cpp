#include "device/gpu.hpp"

#include <unistd.h>

#include "core/error.hpp"

namespace warpix {
namespace {

/// Where NVIDIA's kernel module runs, a GPU is there, and its user is to hear why it stays idle.
[[noreturn]] void refuseGpu(const std::string& cause) {
  if (access("/dev/nvidiactl", F_OK) != 0) throw NoGpuError(cause);
  throw DeviceError("no usable GPU: {}", cause);
}

}  // namespace
}  // namespace warpix

#if WARPIX_WITH_CUDA

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/core_semaphore.hpp"
#include "device/cuda_context.hpp"
#include "device/slabs.hpp"

namespace warpix {
namespace {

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

/// The pieces in order, cut into groups of at most `loadBytes`.
std::vector<std::vector<Download>> splitIntoLoads(std::span<const Download> pieces, size_t loadBytes) {
  std::vector<std::vector<Download>> loads;
  size_t room = 0;
  for (const Download& piece : pieces) {
    for (size_t done = 0; done < piece.bytes;) {
      const size_t size = std::min(loadBytes, piece.bytes - done);
      if (size > room) {
        loads.emplace_back();
        room = loadBytes;
      }
      loads.back().push_back({static_cast<uint8_t*>(piece.hostMemory) + done,
                              static_cast<const uint8_t*>(piece.deviceMemory) + done, size});
      room -= size;
      done += size;
    }
  }
  return loads;
}

class CudaQueue final : public GpuQueue {
 public:
  CudaQueue(int index, CoreSemaphore* cores) : context_(CudaContext::of(index)), cores_(cores) {
    const CudaContext::Scope current(*context_);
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
    // The first queues allocate exactly, which lets compute-sanitizer see every bound.
    if (waitsSleep() || context_->pool() == nullptr)
      slabs_ = std::make_unique<Slabs>(
          Slabs::slabBytesFor(context_->initialFreeBytes()),
          [this](size_t bytes) { return takeFromDriver(bytes); }, [this](void* slab) { giveBack(slab); });
    ++liveCudaQueues;
  }

  ~CudaQueue() override {
    const CudaContext::Scope current(*context_);
    slabs_.reset();
    cudaStreamSynchronize(handle());
    // These too must go while the context is current.
    stages_ = {};
    drained_.reset();
    pinned_.reset();
    stream_.reset();
    --liveCudaQueues;
  }

  CudaStream handle() const override { return stream_.get(); }

  uint64_t freeBytes() const override {
    const CudaContext::Scope current(*context_);
    size_t free = 0;
    size_t total = 0;
    checkCuda(cudaMemGetInfo(&free, &total), "start-up");
    return free;
  }

  void* allocate(size_t bytes) override {
    return fitsSlab(bytes) ? slabs_->allocate(bytes) : takeFromDriver(bytes);
  }

  void release(void* memory, size_t bytes) noexcept override {
    fitsSlab(bytes) ? slabs_->release(memory) : giveBack(memory);
  }

  void run(const char* name, const std::function<void()>& enqueue) override {
    const CudaContext::Scope current(*context_);
    enqueue();
    checkCuda(cudaGetLastError(), name);
  }

  double time(const std::function<void()>& enqueue) override {
    const CudaContext::Scope current(*context_);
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
    const CudaContext::Scope current(*context_);
    checkCuda(cudaMemsetAsync(deviceMemory, 0, bytes, handle()), "clearing memory");
  }

  void upload(void* deviceMemory, const void* hostMemory, size_t bytes) override {
    const CudaContext::Scope current(*context_);
    // Small uploads share a stage, so that they do not wait for the kernels between them.
    for (size_t done = 0; done < bytes;) {
      const size_t size = std::min(kStageBytes, bytes - done);
      if (staged_ + size > kStageBytes) {
        checkCuda(cudaEventRecord(stages_[turn_].transferred.get(), handle()), "a transfer");
        turn_ = (turn_ + 1) % stages_.size();
        staged_ = 0;
        waitFor(stages_[turn_].transferred);
      }
      uint8_t* staging =
          stages_[turn_].memory + std::exchange(staged_, roundUpTo<size_t>(staged_ + size, 64));
      std::memcpy(staging, static_cast<const uint8_t*>(hostMemory) + done, size);
      checkCuda(cudaMemcpyAsync(static_cast<uint8_t*>(deviceMemory) + done, staging, size,
                                cudaMemcpyHostToDevice, handle()),
                "a transfer");
      done += size;
    }
  }

  void download(void* hostMemory, const void* deviceMemory, size_t bytes) override {
    const Download piece{hostMemory, deviceMemory, bytes};
    downloadAll({&piece, 1});
  }

  void downloadAll(std::span<const Download> pieces) override {
    const std::vector<std::vector<Download>> loads = splitIntoLoads(pieces, kStageBytes);
    if (loads.empty()) return;
    const CudaContext::Scope current(*context_);
    const auto request = [&](size_t load) {
      const Stage& stage = stages_[load % stages_.size()];
      uint8_t* staging = stage.memory;
      for (const Download& part : loads[load]) {
        checkCuda(cudaMemcpyAsync(staging, part.deviceMemory, part.bytes, cudaMemcpyDeviceToHost, handle()),
                  "a transfer");
        staging += part.bytes;
      }
      checkCuda(cudaEventRecord(stage.transferred.get(), handle()), "a transfer");
    };
    request(0);
    for (size_t load = 0; load < loads.size(); ++load) {
      if (load + 1 < loads.size()) request(load + 1);
      const Stage& stage = stages_[load % stages_.size()];
      waitFor(stage.transferred);
      const uint8_t* staging = stage.memory;
      for (const Download& part : loads[load]) {
        std::memcpy(part.hostMemory, staging, part.bytes);
        staging += part.bytes;
      }
    }
    staged_ = 0;  // All earlier uploads have ended too.
  }

  /// The stream's order keeps kernels behind the uploads that are staged there.
  std::span<uint8_t> mappedMemory() override { return {stages_[turn_].memory, kStageBytes}; }

  void wait() override {
    const CudaContext::Scope current(*context_);
    if (!waitsSleep()) return checkCuda(cudaStreamSynchronize(handle()), "a kernel");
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
  static constexpr size_t kStageBytes = size_t(2) << 20;
  static constexpr unsigned kSleepingEvent = cudaEventDisableTiming | cudaEventBlockingSync;

  bool fitsSlab(size_t bytes) const { return slabs_ && bytes <= slabs_->largestBuffer(); }

  void* takeFromDriver(size_t bytes) const {
    const CudaContext::Scope current(*context_);
    void* memory = nullptr;
    checkCuda(context_->pool() != nullptr
                  ? cudaMallocFromPoolAsync(&memory, bytes, context_->pool(), handle())
                  : cudaMalloc(&memory, bytes),
              "an allocation");
    return memory;
  }

  void giveBack(void* memory) const noexcept {
    const CudaContext::Scope current(*context_);
    if (context_->pool() != nullptr) {
      cudaFreeAsync(memory, handle());
    } else {
      cudaStreamSynchronize(handle());
      cudaFree(memory);
    }
  }

  void waitFor(const OwnedEvent& event) const {
    cudaError_t status = cudaEventQuery(event.get());
    while (status == cudaErrorNotReady && !waitsSleep()) status = cudaEventQuery(event.get());
    const auto sleep = [&] { return cudaEventSynchronize(event.get()); };
    if (status == cudaErrorNotReady) status = cores_ != nullptr ? cores_->whileBlocked(sleep) : sleep();
    checkCuda(status, "a kernel or transfer");
  }

  std::shared_ptr<const CudaContext> context_;
  CoreSemaphore* cores_;
  OwnedStream stream_;
  PinnedMemory pinned_;
  std::array<Stage, 2> stages_;
  OwnedEvent drained_;
  size_t turn_ = 0;
  /// Of the stage whose turn it is.
  size_t staged_ = 0;
  std::unique_ptr<Slabs> slabs_;
};

int countGpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) refuseGpu("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError("no usable GPU: the driver supports CUDA {}, and this build needs {}", driver / 1000,
                      CUDART_VERSION / 1000);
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

std::unique_ptr<GpuQueue> openGpuQueue(int index, CoreSemaphore* cores) {
  const int count = countGpus();
  if (index >= count)
    throw NoGpuError(fmt::format("there is no cuda:{}; the last is cuda:{}", index, count - 1));
  return std::make_unique<CudaQueue>(index, cores);
}

}  // namespace warpix

#else

namespace warpix {

constexpr const char* kBuiltWithoutCuda = "warpix was built without CUDA";

std::vector<GpuInfo> listGpus() { refuseGpu(kBuiltWithoutCuda); }

std::unique_ptr<GpuQueue> openGpuQueue(int /*index*/, CoreSemaphore* /*cores*/) {
  refuseGpu(kBuiltWithoutCuda);
}

}  // namespace warpix

#endif
