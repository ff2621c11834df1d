// CUDA's state that belongs to a thread or to the process, which a library must leave as its caller set it.
#pragma once

#if WARPIX_WITH_CUDA
#include <cuda_runtime_api.h>

#include <memory>

struct CUctx_st;

namespace warpix {

/// Throws a DeviceError that names `action`, unless the status is success.
void checkCuda(cudaError_t status, const char* action);

/// A GPU's primary context, and a memory pool apart from the default one.
class CudaContext {
 public:
  /// All queues of one GPU share it, and the last to go returns its memory to the driver.
  static std::shared_ptr<const CudaContext> of(int index);

  explicit CudaContext(int index);
  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext();

  /// Null where the device has no stream-ordered pools, as on some virtual GPUs, or WARPIX_NO_CUDA_POOL is
  /// set.
  cudaMemPool_t pool() const { return pool_; }
  /// What the card had free when the context was made.
  size_t initialFreeBytes() const { return initialFreeBytes_; }

  /// Makes a context current on this thread, and restores the previous one at the end of its scope. It uses
  /// the driver's calls, since cudaSetDevice would create a context on a GPU that the thread had never used.
  class Scope {
   public:
    explicit Scope(const CudaContext& context) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const CudaContext& context_;
    CUctx_st* previous_ = nullptr;
  };

 private:
  /// cuCtxGetCurrent and cuCtxSetCurrent, looked up so that the program starts without a driver.
  int (*getCurrent_)(CUctx_st**) = nullptr;
  int (*setCurrent_)(CUctx_st*) = nullptr;
  CUctx_st* handle_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  size_t initialFreeBytes_ = 0;
};

}  // namespace warpix
#endif
