#include "kernels/common/probe.cuh"

namespace warpix {
namespace {

__global__ void probe() {}

}  // namespace

cudaError_t loadProbeKernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe);
}

}  // namespace warpix
