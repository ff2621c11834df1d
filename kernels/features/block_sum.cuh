// A prefix sum within one block.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

constexpr int kSummingThreads = 1024;

/// The sum of `value` over the earlier threads of a block of kSummingThreads. All call it, and only once.
__device__ inline uint32_t sumBeforeInBlock(uint32_t value) {
  __shared__ uint32_t warpTotals[kSummingThreads / 32];
  const unsigned lane = threadIdx.x % 32;
  const auto upToLane = [&](uint32_t sum) {
    for (unsigned distance = 1; distance < 32; distance *= 2) {
      const uint32_t earlier = __shfl_up_sync(~0U, sum, distance);
      if (lane >= distance) sum += earlier;
    }
    return sum;
  };
  const uint32_t inWarp = upToLane(value);
  if (lane == 31) warpTotals[threadIdx.x / 32] = inWarp;
  __syncthreads();
  const uint32_t beforeWarp = upToLane(warpTotals[lane]) - warpTotals[lane];
  return __shfl_sync(~0U, beforeWarp, int(threadIdx.x / 32)) + inWarp - value;
}

}  // namespace warpix
