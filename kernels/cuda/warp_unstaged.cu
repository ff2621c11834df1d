// The tiles of a warp that shared memory cannot serve: strong shrinking, the horizon and antialiasing.
#include "kernels/cuda/warp_patch.cuh"
#include "kernels/cuda/warp_texel.cuh"
#include "kernels/math/warp_pixel.hpp"

namespace warpix {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(kTileThreads)
    warpUnstaged(const __grid_constant__ WarpKernel kernel, TileGrid grid, int sharedBytes) {
  if (sharedBytes != 0) {
    const Footprint footprint = blockFootprint(kernel, grid);
    if (showsOnlyFill(kernel, footprint) ||
        patchFits(footprint, texelBytes(kernel.source.shape.pixelBytes()), sharedBytes))
      return;
  }
  const Column column = threadColumn(kernel, grid);
  if (column.x >= kernel.target.shape.width) return;
#pragma unroll 1
  for (int y = column.top; y < column.top + column.rows; ++y) warpPixel<T, N>(kernel, column.x, y);
}

}  // namespace

void launchUnstagedTiles(const WarpKernel& kernel, const TileGrid& grid, int sharedBytes, CudaStream stream) {
  withSampleType(kernel.source.shape.type, [&](auto sample) {
    withTapCount(kernel.interpolation, [&](auto taps) {
      warpUnstaged<decltype(sample), decltype(taps)::value>
          <<<grid.blocks, kTileThreads, 0, stream>>>(kernel, grid, sharedBytes);
    });
  });
}

}  // namespace warpix
