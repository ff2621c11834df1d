// What the two CUDA kernels of CornerSearchKernel share.
#pragma once

#include "kernels/features/corners.hpp"

namespace warpix {

/// A block's, in shared memory. They start as zeros.
struct CornerTotals {
  uint32_t found;
  uint32_t strongestBits;
  /// Where the block's corners start in the list.
  uint32_t first;
};

/// Every thread of a block calls this, and gets the place in the list for its `count` corners.
__device__ inline uint32_t reserveCorners(CornerTally& tally, CornerTotals& block, uint32_t count,
                                          uint32_t strongestBits) {
  const uint32_t offset = atomicAdd(&block.found, count);
  atomicMax(&block.strongestBits, strongestBits);
  __syncthreads();
  if (threadIdx.x == 0 && block.strongestBits != 0) {
    atomicMax(&tally.strongestBits, block.strongestBits);
    block.first = atomicAdd(&tally.found, block.found);
  }
  __syncthreads();
  return block.first + offset;
}

/// Queues the search and gives true, if it is Harris or Shi-Tomasi on bytes, with suppression, and has
/// neither a region nor an image of scores.
bool launchOnBytes(const CornerSearchKernel& kernel, CudaStream stream);

}  // namespace warpix
