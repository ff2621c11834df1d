#include "kernels/compare/difference.hpp"

namespace warpix {
namespace {

constexpr int kDifferenceWarps = 4;

/// What one thread finds in its group of columns, which starts at (x, top).
template <class T, int kChannels>
__device__ Difference differenceOfGroup(const DifferenceKernel& kernel, int x, int top) {
  constexpr int kPixels = DifferenceKernel::kGroupWidth;
  struct alignas(kPixels * sizeof(T)) Group {
    T samples[kPixels * kChannels];
  };
  const ImageShape& shape = kernel.first.shape;
  const int bottom = minOf(top + DifferenceKernel::kTileHeight, shape.height);
  Difference found;
  SquareSum<T> columns[kPixels * kChannels] = {};
#pragma unroll 4
  for (int y = top; y < bottom; ++y) {
    // The last group of a row may reach past it, but not past the buffer's slack.
    const Group a = kernel.first.row<Group>(y)[x / kPixels];
    const Group b = kernel.second.row<Group>(y)[x / kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      float furthest = 0;
#pragma unroll
      for (int i = pixel * kChannels; i < (pixel + 1) * kChannels; ++i) {
        const float distance = x + pixel < shape.width ? sampleDistance(a.samples[i], b.samples[i]) : 0;
        columns[i] += SquareSum<T>(distance) * SquareSum<T>(distance);
        furthest = maxOf(furthest, distance);
      }
      found.largest = maxOf(found.largest, furthest);
      if (furthest > kernel.tolerance) {
        ++found.differing;
        found.bounds.add({x + pixel, y, x + pixel, y});
      }
    }
  }
#pragma unroll
  for (const SquareSum<T> column : columns) found.squares += column;
  return found;
}

/// A warp takes a tile.
template <class T, int kChannels>
__global__ void difference(const __grid_constant__ DifferenceKernel kernel) {
  __shared__ alignas(Difference) uint8_t storage[kDifferenceWarps * 32 * sizeof(Difference)];
  Difference* const groups = reinterpret_cast<Difference*>(storage) + threadIdx.y * 32;
  const size_t tile = size_t(blockIdx.x) * kDifferenceWarps + threadIdx.y;
  if (tile >= kernel.tileColumns() * kernel.tileRows()) return;
  const int x = int(tile % kernel.tileColumns()) * DifferenceKernel::kTileWidth +
                int(threadIdx.x) * DifferenceKernel::kGroupWidth;
  const int top = int(tile / kernel.tileColumns()) * DifferenceKernel::kTileHeight;
  groups[threadIdx.x] =
      x < kernel.first.shape.width ? differenceOfGroup<T, kChannels>(kernel, x, top) : Difference();
  __syncwarp();
  if (threadIdx.x != 0) return;
  Difference total;
  for (int group = 0; group < 32; ++group) total.add(groups[group]);
  kernel.tiles[tile] = total;
}

}  // namespace

void launch(const DifferenceKernel& kernel, CudaStream stream) {
  const auto blocks =
      unsigned(divideRoundingUp<size_t>(kernel.tileColumns() * kernel.tileRows(), kDifferenceWarps));
  withPixelType(kernel.first.shape, [&](auto sample, auto channels) {
    difference<decltype(sample), decltype(channels)::value>
        <<<blocks, dim3(32, kDifferenceWarps), 0, stream>>>(kernel);
  });
}

}  // namespace warpix
