// How the warp kernels divide the target between them, and among their threads.
#pragma once

#include "kernels/common/batch.cuh"
#include "kernels/warp/warp.hpp"

namespace warpix {

constexpr int kTileThreads = 256;
constexpr int kChunkBytes = 16;

/// A footprint as it lies in shared memory: rows of whole chunks of texels.
struct Patch {
  int left;
  int top;
  /// In chunks.
  int columns;
  int rows;

  WARPIX_HD Patch(const Footprint& footprint, int texelBytes)
      : left(footprint.left & -(kChunkBytes / texelBytes)),
        top(footprint.top),
        columns((footprint.right - left) * texelBytes / kChunkBytes + 1),
        rows(int(footprint.height())) {}

  /// Odd, which spreads a column over the banks.
  WARPIX_HD int pitch() const { return columns | 1; }
  WARPIX_HD int bytes() const { return pitch() * rows * kChunkBytes; }
};

WARPIX_HD bool patchFits(const Footprint& footprint, int texelBytes, int sharedBytes) {
  constexpr int kLongestSide = 4096;  // Keeps Patch's arithmetic within an int.
  return footprint.width() <= kLongestSide && footprint.height() <= kLongestSide &&
         Patch(footprint, texelBytes).bytes() <= sharedBytes;
}

/// The footprint of the calling block's tile. Each lane works out one corner.
__device__ inline Footprint blockFootprint(const WarpKernel& kernel, const TileGrid& grid, int2 origin) {
  const int x = threadIdx.x & 1 ? minOf(origin.x + grid.tileWidth, kernel.target.shape.width) - 1 : origin.x;
  const int y =
      threadIdx.x & 2 ? minOf(origin.y + grid.tileHeight, kernel.target.shape.height) - 1 : origin.y;
  Footprint footprint = cornerFootprint(kernel, x, y);
#pragma unroll
  for (int mask = 1; mask <= 2; ++mask) {
    footprint = footprint.joined(
        {__shfl_xor_sync(~0U, footprint.left, mask), __shfl_xor_sync(~0U, footprint.top, mask),
         __shfl_xor_sync(~0U, footprint.right, mask), __shfl_xor_sync(~0U, footprint.bottom, mask)});
  }
  return footprint;
}

/// A thread's part of its tile. `x` may lie past the right edge; `rows` is the same across a warp.
struct Column {
  int x;
  int top;
  int rows;
};

/// Tiles are 32 or 64 pixels a side.
__device__ inline Column threadColumn(const WarpKernel& kernel, const TileGrid& grid, int2 origin) {
  const int sideBits = grid.tileWidth == 64 ? 6 : 5;
  const int rows = (1 << 2 * sideBits) / kTileThreads;
  const int top = origin.y + int(threadIdx.x >> sideBits) * rows;
  return {origin.x + int(threadIdx.x & (grid.tileWidth - 1)), top,
          minOf(rows, kernel.target.shape.height - top)};
}

using WarpItem = BatchItem<WarpKernel>;

/// Samples straight from global memory: the tiles whose patch exceeds their item's `sharedBytes`, or all if
/// that is 0.
void launchUnstagedTiles(const std::vector<WarpItem>& items, CudaStream stream);

/// Whole targets, for linear interpolation with antialiasing.
void launchAveraged(const std::vector<WarpKernel>& kernels, CudaStream stream);

}  // namespace warpix
