// What the CUDA kernels of resizing and convolution share.
#pragma once

#include "kernels/filters/runs.cuh"
#include "kernels/filters/taps.hpp"

namespace warpix {

/// Adding zero turns -0 into 0, as the CPU's store does.
template <class T>
__device__ __forceinline__ T sampleOfSum(float sum) {
  return toSampleDirectly<T>(std::is_same_v<T, float> ? sum + 0.0F : sum);
}

}  // namespace warpix
