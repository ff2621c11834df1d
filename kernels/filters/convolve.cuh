// The GPU's three ways to convolve, by the size of the filter. All add in the same order.
#pragma once

#include "kernels/filters/convolve.hpp"
#include "kernels/filters/taps.cuh"

namespace warpix {

/// For sides of up to kSmallSide.
void convolveInRegisters(const std::vector<ConvolveKernel>& kernels, CudaStream stream);
/// For sides of up to kBlockTaps.
void convolveByTiles(const std::vector<ConvolveKernel>& kernels, CudaStream stream);
/// For the rest.
void convolveByLines(const ConvolveKernel& kernel, CudaStream stream);

/// A group of samples as they are stored. Loading it well before it is widened hides the wait for memory.
template <class T>
struct StoredGroup {
  std::conditional_t<sizeof(T) == 1, uint32_t, std::conditional_t<sizeof(T) == 2, uint2, float4>> bits;

  __device__ __forceinline__ void widen(float* values) const {
    loadGroup(reinterpret_cast<const T*>(&bits), values);
  }
};

template <int N>
__device__ __forceinline__ void divideSums(float (&sums)[N], float divisor) {
  if (divisor == 1) return;
#pragma unroll
  for (float& sum : sums) sum = sum / divisor;
}

}  // namespace warpix
