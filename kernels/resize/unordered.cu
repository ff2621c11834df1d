// A thread makes one pixel, from sums in the order of the tiled kernel: down each column, and then across.
#include "kernels/common/grid.cuh"
#include "kernels/filters/taps.cuh"
#include "kernels/resize/resize.hpp"

namespace warpix {
namespace {

template <class T, int C>
__global__ void resizePixels(const __grid_constant__ ResizeKernel kernel, TileGrid grid) {
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x);
  const int y = origin.y + int(threadIdx.y);
  if (x >= kernel.target.shape.width || y >= kernel.target.shape.height) return;
  const bool hasAlpha = kernel.source.shape.hasAlpha();
  const TapSpan across = kernel.across.spans[x];
  const TapSpan down = kernel.down.spans[y];
  float pixel[C] = {};
  addWeightedTaps(kernel.across.weightsOf(x), across.count, pixel, [&](int column, float* columnSums) {
    float sums[C] = {};
    addWeightedTaps(kernel.down.weightsOf(y), down.count, sums, [&](int row, float* taps) {
      const T* samples = kernel.source.row<T>(down.first + row) + size_t(across.first + column) * C;
      for (int c = 0; c < C; ++c)
        taps[c] = hasAlpha && c != C - 1 ? float(samples[c]) * float(samples[C - 1]) : float(samples[c]);
    });
    for (int c = 0; c < C; ++c) columnSums[c] = sums[c];
  });
  if (hasAlpha) divideByAlpha(pixel);
  for (int c = 0; c < C; ++c) kernel.target.row<T>(y)[size_t(x) * C + c] = sampleOfSum<T>(pixel[c]);
}

}  // namespace

void launch(const UnorderedResizeKernel& kernel, CudaStream stream) {
  const dim3 block(32, 8);
  const TileGrid grid(kernel.resize.target.shape, int(block.x), int(block.y));
  withPixelType(kernel.resize.source.shape, [&](auto sample, auto channels) {
    resizePixels<decltype(sample), decltype(channels)::value>
        <<<grid.blocks, block, 0, stream>>>(kernel.resize, grid);
  });
}

}  // namespace warpix
