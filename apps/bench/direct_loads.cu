#include "apps/bench/direct_loads.hpp"
#include "kernels/common/grid.cuh"
#include "kernels/filters/magnitude.cuh"

namespace warpix::bench {
namespace {

template <class T>
__device__ Tile<T> tileInPlace(const ImageView& image, int2 origin) {
  return {image.row(origin.y) + origin.x * 3 * sizeof(T), int(image.stride), 3};
}

__global__ void magnitudeOfRuns(const __grid_constant__ MagnitudeKernel kernel, TileGrid grid) {
  const int2 origin = grid.origin();
  magnitudeOfTile<uint8_t, 3, 2>(kernel, tileInPlace<uint8_t>(kernel.source.page, origin), origin);
}

__global__ void fieldLengthOfRuns(const __grid_constant__ FieldLengthKernel kernel, TileGrid grid) {
  const int2 origin = grid.origin();
  fieldLengthOfTile<float, 3>(kernel, tileInPlace<float>(kernel.source, origin), origin);
}

__global__ void magnitudeOfSamples(const __grid_constant__ MagnitudeKernel kernel, TileGrid grid) {
  const DifferenceSource& source = kernel.source;
  const int x = grid.origin().x + int(threadIdx.x);
  const int y = grid.origin().y + int(threadIdx.y);
  if (x >= source.page.shape.width || y >= source.page.shape.height) return;
  const Tile<uint8_t> around = tileInPlace<uint8_t>(source.page, {x, y});
  float parts[6];
#pragma unroll
  for (int c = 0; c < 3; ++c) {
    parts[2 * c] = differenceOf<float>(around.pixel(-1, 0)[c], around.pixel(1, 0)[c], source.factorX(x));
    parts[2 * c + 1] = differenceOf<float>(around.pixel(0, -1)[c], around.pixel(0, 1)[c], source.factorY(y));
  }
  const float length = lengthOf<6, 3>(parts, false);
  storeGroup<1>(kernel.target, y, x, &length);
}

__global__ void fieldLengthOfSamples(const __grid_constant__ FieldLengthKernel kernel, TileGrid grid) {
  const int x = grid.origin().x + int(threadIdx.x);
  const int y = grid.origin().y + int(threadIdx.y);
  if (x >= kernel.source.shape.width || y >= kernel.source.shape.height) return;
  const float length = lengthOf<3, 1>(kernel.source.row<float>(y) + 3 * x, true);
  storeGroup<1>(kernel.target, y, x, &length);
}

template <class Kernel>
void launchOver(void (*function)(Kernel, TileGrid), const Kernel& kernel, int tileWidth, int tileHeight,
                dim3 block, CudaStream stream) {
  const TileGrid grid(kernel.target.view.shape, tileWidth, tileHeight);
  function<<<grid.blocks, block, 0, stream>>>(kernel, grid);
}

}  // namespace

void launchDirect(const MagnitudeKernel& kernel, DirectLoads loads, CudaStream stream) {
  if (loads == DirectLoads::Samples) return launchOver(magnitudeOfSamples, kernel, 64, 4, {64, 4}, stream);
  launchOver(magnitudeOfRuns, kernel, kMagnitudeTileWidth, kMagnitudeTileHeight<uint8_t>,
             {32, kMagnitudeStrips}, stream);
}

void launchDirect(const FieldLengthKernel& kernel, DirectLoads loads, CudaStream stream) {
  if (loads == DirectLoads::Samples) return launchOver(fieldLengthOfSamples, kernel, 64, 4, {64, 4}, stream);
  launchOver(fieldLengthOfRuns, kernel, kMagnitudeTileWidth, kMagnitudeStrips, {32, kMagnitudeStrips},
             stream);
}

}  // namespace warpix::bench
