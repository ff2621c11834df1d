#include "device/cuda_context.hpp"

#include <atomic>

#include "device/gpu.hpp"

namespace warpix {
namespace {

std::atomic<bool> restoresCudaContexts = true;

}  // namespace

void stopRestoringCudaContexts() { restoresCudaContexts = false; }

}  // namespace warpix

#if WARPIX_WITH_CUDA
#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "core/error.hpp"
#include "kernels/common/probe.cuh"

namespace warpix {
namespace {

int attributeOf(int index, cudaDeviceAttr attribute) {
  int value = 0;
  checkCuda(cudaDeviceGetAttribute(&value, attribute, index), "start-up");
  return value;
}

/// So that a card which cannot run this build is refused before it is given any work.
void requireCodeFor(int index) {
  const cudaError_t status = loadProbeKernel();
  if (status == cudaSuccess || status == cudaErrorMemoryAllocation) return checkCuda(status, "start-up");
  cudaGetLastError();
  const int architecture = 10 * attributeOf(index, cudaDevAttrComputeCapabilityMajor) +
                           attributeOf(index, cudaDevAttrComputeCapabilityMinor);
  throw DeviceError("no usable GPU: this build has no code that the driver can load on sm_{} ({})",
                    architecture, cudaGetErrorString(status));
}

bool usesPool(int index) {
  const char* refused = std::getenv("WARPIX_NO_CUDA_POOL");
  return (refused == nullptr || *refused == 0) && attributeOf(index, cudaDevAttrMemoryPoolsSupported) != 0;
}

cudaMemPool_t makePool(int index) {
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, index}};
  cudaMemPool_t pool = nullptr;
  checkCuda(cudaMemPoolCreate(&pool, &properties), "start-up");
  // Taking memory that another stream has yet to free would make this one wait for it.
  int chainsStreams = 0;
  checkCuda(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &chainsStreams),
            "start-up");
  uint64_t keepEverything = UINT64_MAX;  // Giving memory back to the driver stalls every stream.
  checkCuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepEverything), "start-up");
  return pool;
}

}  // namespace

void checkCuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next launch would be blamed.
  if (status == cudaErrorMemoryAllocation) throw DeviceError("the GPU is out of memory");
  throw DeviceError("the GPU failed in {}: {}", action, cudaGetErrorString(status));
}

std::shared_ptr<const CudaContext> CudaContext::of(int index) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<const CudaContext>> contexts;
  const std::lock_guard lock(mutex);
  std::shared_ptr<const CudaContext> context = contexts[index].lock();
  if (!context) contexts[index] = context = std::make_shared<CudaContext>(index);
  return context;
}

CudaContext::CudaContext(int index) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  getCurrent_ = reinterpret_cast<decltype(getCurrent_)>(dlsym(driver, "cuCtxGetCurrent"));
  setCurrent_ = reinterpret_cast<decltype(setCurrent_)>(dlsym(driver, "cuCtxSetCurrent"));
  if (getCurrent_ == nullptr || setCurrent_ == nullptr)
    throw DeviceError("no usable GPU: cannot load libcuda.so.1");

  CUctx_st* callers = nullptr;
  getCurrent_(&callers);
  const cudaError_t status = cudaSetDevice(index);
  getCurrent_(&handle_);
  if (handle_ != callers) setCurrent_(callers);
  checkCuda(status, "start-up");

  const Scope current(*this);
  requireCodeFor(index);
  size_t total = 0;
  checkCuda(cudaMemGetInfo(&initialFreeBytes_, &total), "start-up");
  if (usesPool(index)) pool_ = makePool(index);
}

CudaContext::~CudaContext() {
  const Scope current(*this);
  if (pool_ != nullptr) cudaMemPoolDestroy(pool_);
}

CudaContext::Scope::Scope(const CudaContext& context) noexcept : context_(context) {
  context.getCurrent_(&previous_);
  if (previous_ != context.handle_) context.setCurrent_(context.handle_);
}

CudaContext::Scope::~Scope() {
  if (previous_ != context_.handle_ && restoresCudaContexts) context_.setCurrent_(previous_);
}

}  // namespace warpix
#endif
