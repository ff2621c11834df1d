// How the warp kernels divide the target between them, and among their threads.
#pragma once

#include "kernels/common/batch.cuh"
#include "kernels/warp/warp.hpp"

namespace warpix {

constexpr int kWarpLanes = 32;
constexpr int kTileThreads = 256;
constexpr int kChunkBytes = 16;

/// A footprint as it lies in shared memory: rows of whole chunks of texels.
struct Patch {
  int left;
  int top;
  /// In chunks.
  int columns;
  int rows;

  Patch() = default;
  WARPIX_HD Patch(const Footprint& footprint, int texelBytes)
      : left(footprint.left & -(kChunkBytes / texelBytes)),
        top(footprint.top),
        columns((footprint.right - left) * texelBytes / kChunkBytes + 1),
        rows(int(footprint.height())) {}

  /// The position whose first tap is the patch's first texel.
  WARPIX_HD int2 corner(int taps) const { return {left + tapsBefore(taps), top + tapsBefore(taps)}; }
  /// Odd, which spreads a column over the banks.
  WARPIX_HD int pitch() const { return columns | 1; }
  WARPIX_HD int bytes() const { return pitch() * rows * kChunkBytes; }
};

WARPIX_HD bool patchFits(const Footprint& footprint, int texelBytes, int sharedBytes) {
  constexpr int kLongestSide = 4096;  // Keeps Patch's arithmetic within an int.
  return footprint.width() <= kLongestSide && footprint.height() <= kLongestSide &&
         Patch(footprint, texelBytes).bytes() <= sharedBytes;
}

/// The summed magnitudes of the terms of one row of the map, at (x, y). It grows with both.
WARPIX_HD double termMagnitude(const WarpKernel& kernel, int row, double x, double y) {
  const double* m = kernel.inverse + 3 * row;
  return std::fabs(m[0]) * x + std::fabs(m[1]) * y + std::fabs(m[2]);
}

/// No positions that lie within `across` and `down` of each other need a larger patch than this footprint's.
inline Footprint largestFootprint(double across, double down, int taps, int texelBytes) {
  const auto last = [&](double distance) { return int(minOf(distance + 0x1p-10, 0x1p20)) + taps; };
  const int worstStart = kChunkBytes / texelBytes - 1;
  return {worstStart, 0, worstStart + last(across), last(down)};
}

/// The footprint of a tile, from that of one corner in each of four neighbouring lanes. A whole warp calls
/// it.
__device__ inline Footprint joinCorners(Footprint footprint) {
#pragma unroll
  for (int mask = 1; mask <= 2; ++mask) {
    footprint = footprint.joined(
        {__shfl_xor_sync(~0U, footprint.left, mask), __shfl_xor_sync(~0U, footprint.top, mask),
         __shfl_xor_sync(~0U, footprint.right, mask), __shfl_xor_sync(~0U, footprint.bottom, mask)});
  }
  return footprint;
}

/// The footprint of the calling block's tile. A whole warp calls it.
__device__ inline Footprint blockFootprint(const WarpKernel& kernel, const TileGrid& grid, int2 origin) {
  const int x = threadIdx.x & 1 ? minOf(origin.x + grid.tileWidth, kernel.target.shape.width) - 1 : origin.x;
  const int y =
      threadIdx.x & 2 ? minOf(origin.y + grid.tileHeight, kernel.target.shape.height) - 1 : origin.y;
  return joinCorners(cornerFootprint(kernel, x, y));
}

/// A thread's part of its tile. `x` may lie past the right edge; `rows` is the same across a warp.
struct Column {
  static constexpr int kMostRows = 16;

  int x;
  int top;
  int rows;
};

/// A tile's sides are 32 or 64 pixels.
__device__ inline Column threadColumn(const WarpKernel& kernel, const TileGrid& grid, int2 origin) {
  const int widthBits = grid.tileWidth == 64 ? 6 : 5;
  const int rows = int(unsigned(grid.tileHeight << widthBits) / kTileThreads);
  const int top = origin.y + int(threadIdx.x >> widthBits) * rows;
  return {origin.x + int(threadIdx.x & (grid.tileWidth - 1)), top,
          minOf(rows, kernel.target.shape.height - top)};
}

using WarpItem = BatchItem<WarpKernel>;

/// launchByVariant with one type of table, which halves the kernels to compile.
template <class Kernel, class VariantOf, class LaunchTable>
void launchFullTables(const std::vector<BatchItem<Kernel>>& items, VariantOf variantOf,
                      LaunchTable launchTable) {
  launchByVariant(items, variantOf, [&](const auto& table, const Kernel& kernel) {
    BatchTable<Kernel, kBatchTableBytes / (sizeof(BatchItem<Kernel>) + sizeof(unsigned))> full;
    full.fill({table.items, size_t(table.count)});
    launchTable(full, kernel);
  });
}

/// Samples straight from global memory: the tiles whose patch exceeds their item's `sharedBytes`, or all if
/// that is 0.
void launchUnstagedTiles(const std::vector<WarpItem>& items, CudaStream stream);

/// Whole targets from global memory, for linear interpolation with antialiasing.
void launchUnstagedMeans(const std::vector<WarpKernel>& kernels, CudaStream stream);

/// Launches the antialiased affine warps that shared memory can serve, and gives the other kernels back.
std::vector<WarpKernel> launchStagedMeans(std::span<const WarpKernel> kernels, CudaStream stream);

}  // namespace warpix
