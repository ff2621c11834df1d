// Prefix sums from within a kernel: over a warp, a block, and a whole grid by Merrill and Garland's decoupled
// look-back. CUB has the last only as launches of their own, and is slow to compile.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

template <class T>
__device__ T sumOverWarp(T value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Over this lane and the earlier ones, for the first kLanes.
template <unsigned kLanes = 32, class T>
__device__ T sumUpToLane(T value) {
#pragma unroll
  for (unsigned distance = 1; distance < kLanes; distance *= 2) {
    const T earlier = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

struct BlockSums {
  /// Over the earlier threads, and over all.
  uint32_t before;
  uint32_t total;
};

/// Every thread calls it, with a barrier between two calls.
template <int kThreads>
__device__ BlockSums sumsInBlock(uint32_t value) {
  __shared__ uint32_t warpTotals[kThreads / 32];
  const unsigned lane = threadIdx.x % 32;
  const uint32_t inWarp = sumUpToLane(value);
  if (lane == 31) warpTotals[threadIdx.x / 32] = inWarp;
  __syncthreads();
  const uint32_t upToWarp = sumUpToLane(lane < kThreads / 32 ? warpTotals[lane] : 0);
  const uint32_t withOwnWarp = __shfl_sync(~0U, upToWarp, int(threadIdx.x / 32));
  return {withOwnWarp - __shfl_sync(~0U, inWarp, 31) + inWarp - value, __shfl_sync(~0U, upToWarp, 31)};
}

__device__ inline uint64_t addAtomically(uint64_t* to, uint64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(to), value);
}

/// Numbers the blocks as they start, so that none waits for one that has not. `turns` starts at zero.
__device__ inline unsigned takeTurn(uint64_t* turns) {
  __shared__ unsigned turn;
  if (threadIdx.x == 0) turn = unsigned(addAtomically(turns, 1));
  __syncthreads();
  return turn;
}

/// For one whole warp of each block: announces the block's total, and gives the sum of the earlier blocks'.
/// A link holds a sum and its kind in one word, so no fence is needed.
__device__ inline uint64_t sumOfEarlierTurns(volatile uint64_t* links, unsigned turn, uint64_t total) {
  constexpr uint64_t kOwnSum = 1;
  constexpr uint64_t kSumFromStart = 2;
  constexpr int kKindBits = 2;
  const int lane = int(threadIdx.x % 32);
  if (lane == 0) links[turn] = total << kKindBits | kOwnSum;
  uint64_t sum = 0;
  unsigned complete = 0;
  for (int earlier = int(turn) - 1 - lane; complete == 0; earlier -= 32) {
    uint64_t link = earlier < 0 ? kSumFromStart : 0;
    while (link == 0) link = links[earlier];
    complete = __ballot_sync(~0U, (link & kSumFromStart) != 0);
    if (complete == 0 || lane < __ffs(int(complete))) sum += link >> kKindBits;
  }
  sum = sumOverWarp(sum);
  if (lane == 0) links[turn] = (sum + total) << kKindBits | kSumFromStart;
  return sum;
}

/// The sum of `value` over the earlier threads of this block and all threads of earlier turns. Every thread
/// calls it. `links` has a zero for each block, and serves once.
template <int kThreads>
__device__ uint64_t sumBefore(uint32_t value, uint64_t* links, unsigned turn) {
  __shared__ uint64_t blockStart;
  const BlockSums sums = sumsInBlock<kThreads>(value);
  if (threadIdx.x < 32) {
    const uint64_t start = sumOfEarlierTurns(links, turn, sums.total);
    if (threadIdx.x == 0) blockStart = start;
  }
  __syncthreads();
  return blockStart + sums.before;
}

}  // namespace warpix
