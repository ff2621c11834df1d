#include "kernels/common/grid.cuh"
#include "kernels/common/tile.cuh"
#include "kernels/filters/runs.cuh"

namespace warpix {
namespace {

constexpr int kTileWidth = 32;
constexpr int kTileHeight = 32;
constexpr int kBlockThreads = 128;

/// A thread makes one sample of the target's rows, so that a warp's stores are adjacent for any layout.
template <class T>
__global__ void gradient(const __grid_constant__ GradientKernel kernel, TileGrid grid, TileLayout layout) {
  extern __shared__ uint4 sharedChunks[];
  const DifferenceSource& source = kernel.source;
  const ImageShape& shape = source.page.shape;
  const int2 origin = grid.origin();
  const Tile<T> tile =
      copyTileToShared<T>(sharedChunks, layout, source.page, shape.channels, origin, Border::Replicate);
  const int targetChannels = kernel.channels * kernel.axisCount;
  const int column = int(threadIdx.x) / targetChannels;
  const int channel = int(threadIdx.x) % targetChannels / kernel.axisCount;
  const int axis = kernel.firstAxis + int(threadIdx.x) % kernel.axisCount;
  const int x = origin.x + column;
  if (x >= shape.width) return;
  const int stepX = axis == 0 ? 1 : 0;
  const int stepY = 1 - stepX;
  const size_t sample = size_t(x) * shape.channels + channel;
  for (int row = int(threadIdx.y); row < minOf(kTileHeight, shape.height - origin.y);
       row += int(blockDim.y)) {
    const int y = origin.y + row;
    // No sample of the pages on either side is read twice, so they need no tile.
    const float value = axis == 2 ? differenceOf(float(source.before.row<T>(y)[sample]),
                                                 float(source.after.row<T>(y)[sample]), source.factorZ())
                                  : differenceOf(float(tile.pixel(column - stepX, row - stepY)[channel]),
                                                 float(tile.pixel(column + stepX, row + stepY)[channel]),
                                                 axis == 0 ? source.factorX(x) : source.factorY(y));
    storeGroup<1>(kernel.target, y, size_t(origin.x) * targetChannels + threadIdx.x, &value);
  }
}

}  // namespace

void launch(const GradientKernel& kernel, CudaStream stream) {
  const ImageShape& shape = kernel.source.page.shape;
  const TileLayout layout{kTileWidth, 1, kTileHeight, 1};
  const TileGrid grid(shape, layout.width, layout.height);
  const int rowThreads = layout.width * kernel.channels * kernel.axisCount;
  const dim3 block(rowThreads, maxOf(1, kBlockThreads / rowThreads));
  withSampleType(shape.type, [&](auto sample) {
    gradient<decltype(sample)>
        <<<grid.blocks, block, layout.bytes(shape.pixelBytes()), stream>>>(kernel, grid, layout);
  });
}

}  // namespace warpix
