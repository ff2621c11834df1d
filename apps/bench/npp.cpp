#include "apps/bench/npp.hpp"

#include <dlfcn.h>

#if WARPIX_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace warpix::bench::npp {

Context contextOf(Stream& stream) {
  Context context{stream.gpu()->handle()};
#if WARPIX_WITH_CUDA
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, 0);
  context = {context.stream,
             0,
             gpu.multiProcessorCount,
             gpu.maxThreadsPerMultiProcessor,
             gpu.maxThreadsPerBlock,
             gpu.sharedMemPerBlock,
             gpu.major,
             gpu.minor,
             cudaStreamNonBlocking};
#endif
  return context;
}

void* find(const char* function) {
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    for (const char* name : {"libnppig.so.13", "libnppif.so.13", "libnppig.so.12", "libnppif.so.12"}) {
      void* library = dlopen((std::string(folder) + name).c_str(), RTLD_LAZY);
      void* address = library == nullptr ? nullptr : dlsym(library, function);
      if (address != nullptr) return address;
    }
  }
  throw Error("cannot load {} from NPP; put the CUDA Toolkit's libraries on LD_LIBRARY_PATH", function);
}

}  // namespace warpix::bench::npp
