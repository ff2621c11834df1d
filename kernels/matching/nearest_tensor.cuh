// The part of NearestKernel that tensor cores can do.
#pragma once

#include "kernels/matching/nearest.hpp"

namespace warpix {

/// Queues the search of every part and gives true, if this is a search for one or two neighbours among bytes:
/// by squared differences in rows of up to 256, or by bits in rows of up to 32.
bool launchOnTensorCores(const NearestKernel& kernel, CudaStream stream);
/// The same for searches of one part each, many in a launch. It queues none unless all are such searches.
bool launchOnTensorCores(Batch<NearestKernel> batch, CudaStream stream);

/// The references that the calling block searches, from `x` up to `y`: whole tiles, but for the last.
__device__ inline int2 referencesOfPart(const NearestKernel& kernel, int tile) {
  const int64_t tiles = divideRoundingUp(kernel.references.count, tile);
  const int begin = int(tiles * blockIdx.y / kernel.parts) * tile;
  const int end = int(tiles * (blockIdx.y + 1) / kernel.parts) * tile;
  return {begin, minOf(end, kernel.references.count)};
}

}  // namespace warpix
