#include "kernels/common/grid.cuh"
#include "kernels/jpeg/planes.hpp"

namespace warpix {
namespace {

/// A thread makes this many adjacent pixels, which are whole words.
constexpr int kPixelsPerThread = 4;

template <int kChannels>
__global__ void planesToPixels(const __grid_constant__ PlanesToPixelsKernel kernel, TileGrid grid) {
  const ImageShape& shape = kernel.target.shape;
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x) * kPixelsPerThread;
  const int y = origin.y + int(threadIdx.y);
  if (x >= shape.width || y >= shape.height) return;
  uint8_t samples[kPixelsPerThread * kChannels];
#pragma unroll
  for (int i = 0; i < kPixelsPerThread; ++i) {
    pixelOfPlanes<kChannels>(kernel, minOf(x + i, shape.width - 1), y, samples + i * kChannels);
  }
  const int first = x / kPixelsPerThread * kChannels;
#pragma unroll
  for (int word = 0; word < kChannels; ++word) {
    const uint8_t* bytes = samples + 4 * word;
    // The last word of a row may end in its padding.
    if (4 * (first + word) < shape.width * kChannels) {
      kernel.target.row<uchar4>(y)[first + word] = {bytes[0], bytes[1], bytes[2], bytes[3]};
    }
  }
}

}  // namespace

void launch(const PlanesToPixelsKernel& kernel, CudaStream stream) {
  const dim3 block(16, 16);
  const TileGrid grid(kernel.target.shape, int(block.x) * kPixelsPerThread, int(block.y));
  const auto function = kernel.target.shape.channels == 1 ? planesToPixels<1> : planesToPixels<3>;
  function<<<grid.blocks, block, 0, stream>>>(kernel, grid);
}

}  // namespace warpix
