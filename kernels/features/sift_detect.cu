#include "kernels/common/grid.cuh"
#include "kernels/features/sift_detect.hpp"

namespace warpix {
namespace {

/// A warp walks down a strip of columns. Its first and last lanes only supply neighbours.
constexpr int kDetectWarps = 4;
constexpr int kStripWidth = 30;
constexpr int kStripHeight = 8;
constexpr int kDifferences = kSiftGaussians - 1;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

/// One bit for each row and layer of the calling lane's column where no neighbour exceeds the sample.
__device__ unsigned candidatesInColumn(const SiftDetectKernel& kernel, int x, int top) {
  const ImageShape& shape = kernel.octave.image.shape;
  const int threshold = kernel.sampleThreshold();
  int window[3][kDifferences];
  unsigned candidates = 0;
#pragma unroll
  for (int row = -1; row <= kStripHeight; ++row) {
    const ptrdiff_t index = minOf(top + row, shape.height - 1) * kernel.pitch() + minOf(x, shape.width - 1);
#pragma unroll
    for (int layer = 0; layer < kDifferences; ++layer)
      window[(row + 1) % 3][layer] = kernel.difference(layer, index);
    if (row < 1) continue;
    int highest[kDifferences];
    int lowest[kDifferences];
#pragma unroll
    for (int layer = 0; layer < kDifferences; ++layer) {
      highest[layer] = max(max(window[0][layer], window[1][layer]), window[2][layer]);
      lowest[layer] = min(min(window[0][layer], window[1][layer]), window[2][layer]);
    }
#pragma unroll
    for (int layer = 1; layer <= kSiftLayers; ++layer) {
      const int value = window[row % 3][layer];
      int high = max(max(highest[layer - 1], highest[layer]), highest[layer + 1]);
      int low = min(min(lowest[layer - 1], lowest[layer]), lowest[layer + 1]);
      high = max(high, max(__shfl_up_sync(kWholeWarp, high, 1), __shfl_down_sync(kWholeWarp, high, 1)));
      low = min(low, min(__shfl_up_sync(kWholeWarp, low, 1), __shfl_down_sync(kWholeWarp, low, 1)));
      if (abs(value) > threshold && value == (value > 0 ? high : low)) {
        candidates |= 1U << ((row - 1) * kSiftLayers + layer - 1);
      }
    }
  }
  return candidates;
}

__global__ void __launch_bounds__(32 * kDetectWarps)
    detectSift(const __grid_constant__ SiftDetectKernel kernel, TileGrid grid) {
  const ImageShape& shape = kernel.octave.image.shape;
  const int2 origin = grid.origin();
  const auto lane = int(threadIdx.x);
  const int x = kSiftMargin + origin.x + lane - 1;
  const int top = kSiftMargin + origin.y + int(threadIdx.y) * kStripHeight;
  unsigned candidates = candidatesInColumn(kernel, x, top);
  if (lane < 1 || lane > kStripWidth || x >= shape.width - kSiftMargin) return;
  for (; candidates != 0; candidates &= candidates - 1) {
    const int bit = __ffs(int(candidates)) - 1;
    const int y = top + bit / kSiftLayers;
    const int layer = 1 + bit % kSiftLayers;
    if (y < shape.height - kSiftMargin && isSiftExtremum(kernel, layer, y * kernel.pitch() + x)) {
      addSiftCandidate(kernel, x, y, layer);
    }
  }
}

}  // namespace

void launch(const SiftDetectKernel& kernel, CudaStream stream) {
  const ImageShape& shape = kernel.octave.image.shape;
  const TileGrid grid({shape.width - 2 * kSiftMargin, shape.height - 2 * kSiftMargin}, kStripWidth,
                      kStripHeight * kDetectWarps);
  detectSift<<<grid.blocks, dim3(32, kDetectWarps), 0, stream>>>(kernel, grid);
}

}  // namespace warpix
