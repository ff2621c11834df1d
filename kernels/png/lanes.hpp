// The threads of a block, for algorithms that are written once: on the host, one thread plays them in turn.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

/// Code outside a step runs on every lane, so it must take the same path on all, and change nothing shared.
/// What a step writes is visible after it, and no step starts before the code ahead of it has ended.
template <uint32_t kCount>
struct BlockLanes {
  static constexpr uint32_t kLanes = kCount;

  /// A step that calls `work(lane)`, and tells whether that was true for any.
  template <class Work>
  WARPIX_HD static bool onAnyLane(Work work) {
#ifdef __CUDA_ARCH__
    __syncthreads();
    return __syncthreads_or(work(threadIdx.x)) != 0;
#else
    bool any = false;
    for (uint32_t lane = 0; lane < kLanes; ++lane) any |= work(lane);
    return any;
#endif
  }

  template <class Work>
  WARPIX_HD static void onEachLane(Work work) {
    onAnyLane([&](uint32_t lane) { return work(lane), false; });
  }

  /// A step that gives what `work()` says.
  template <class Work>
  WARPIX_HD static bool onOneLane(Work work) {
    return onAnyLane([&](uint32_t lane) { return lane == 0 && work(); });
  }

  /// A step that shares out `work(i)` for each i below `count`.
  template <class Work>
  WARPIX_HD static void shareOut(uint32_t count, Work work) {
    onEachLane([&](uint32_t lane) {
      for (uint32_t i = lane; i < count; i += kLanes) work(i);
    });
  }
};

/// For memory that only one block's lanes share. Gives the old value.
WARPIX_HD uint32_t incrementShared(uint32_t& counter) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&counter, 1);
#else
  return counter++;
#endif
}

WARPIX_HD void lowerShared(uint32_t& least, uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicMin(&least, value);
#else
  least = minOf(least, value);
#endif
}

/// Every lane of the block calls it. On the host, only one thread may add to a total.
WARPIX_HD void addOverLanes(uint64_t& total, uint64_t value) {
#ifdef __CUDA_ARCH__
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), value);
#else
  total += value;
#endif
}

}  // namespace warpix
