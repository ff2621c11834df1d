#include "kernels/common/grid.cuh"
#include "kernels/filters/convolve.cuh"

namespace warpix {
namespace {

/// Threads per tile row. Each computes kThreadSamples samples, kRowThreads apart.
constexpr int kRowThreads = 128;
constexpr int kThreadSamples = 8;
constexpr int kTileSamples = kRowThreads * kThreadSamples;

int groupsPerRow(const ImageShape& shape) {
  return int(divideRoundingUp<size_t>(size_t(shape.width) * shape.channels, kGroupSamples));
}

/// The halo on either side of a tile, in whole groups of samples.
WARPIX_HD int haloSamples(const ConvolveKernel& kernel) {
  return roundUpTo(kernel.left() * kernel.source.shape.channels, int(kGroupSamples));
}

/// The column sums of the group that starts at `sample`, which may lie outside the image.
template <class T>
__device__ __forceinline__ float4 sumGroupColumns(const ConvolveKernel& kernel, int64_t sample, int top) {
  const ImageShape& shape = kernel.source.shape;
  float sums[kGroupSamples] = {};
  if (sample >= 0 && sample + kGroupSamples <= int64_t(shape.width) * shape.channels) {
    addWeightedTaps(kernel.column, kernel.columnTaps, sums, [&](int k, float* taps) {
      const int y = borderIndex(top + k, shape.height, kernel.border);
      taps[0] = taps[1] = taps[2] = taps[3] = 0;
      if (y >= 0) loadGroup(kernel.source.row<T>(y) + sample, taps);
    });
  } else {
    int64_t sourceSamples[kGroupSamples];
#pragma unroll
    for (int i = 0; i < kGroupSamples; ++i) {
      const int64_t pixel = (sample + i - (sample + i < 0 ? shape.channels - 1 : 0)) / shape.channels;
      const int x = borderIndex(int(pixel), shape.width, kernel.border);
      sourceSamples[i] = x < 0 ? -1 : sample + i + (x - pixel) * shape.channels;
    }
    addWeightedTaps(kernel.column, kernel.columnTaps, sums, [&](int k, float* taps) {
      const int y = borderIndex(top + k, shape.height, kernel.border);
#pragma unroll
      for (int i = 0; i < kGroupSamples; ++i)
        taps[i] = y < 0 || sourceSamples[i] < 0 ? 0.0F : float(kernel.source.row<T>(y)[sourceSamples[i]]);
    });
  }
  return {sums[0], sums[1], sums[2], sums[3]};
}

/// For each term, a block puts the column sums of its tile and halo into shared memory, and sums along them.
template <class T>
__global__ void __launch_bounds__(4 * kRowThreads)
    convolveLines(const __grid_constant__ ConvolveKernel kernel, TileGrid grid) {
  extern __shared__ float4 columnSums[];
  const ImageShape& shape = kernel.source.shape;
  const int2 origin = grid.origin();
  const int64_t first = int64_t(origin.x) * kGroupSamples;
  const auto samples = int(minOf<int64_t>(kTileSamples, int64_t(shape.width) * shape.channels - first));
  const int y = origin.y + int(threadIdx.y);
  const int halo = haloSamples(kernel);
  float4* line = columnSums + threadIdx.y * ((kTileSamples + 2 * halo) / kGroupSamples);
  const float* firstTap =
      reinterpret_cast<const float*>(line) + (halo - kernel.left() * shape.channels + int(threadIdx.x));

  float sums[kThreadSamples] = {};
  for (int term = 0; term < kernel.terms; ++term) {
    for (int group = int(threadIdx.x); group * kGroupSamples < samples + 2 * halo; group += kRowThreads)
      line[group] =
          sumGroupColumns<T>(kernel, first - halo + group * kGroupSamples, y - kernel.above() + term);
    __syncthreads();
    // Past the end of the image's row the line is not set, and those sums are not stored.
    addWeightedTaps(kernel.rows + term * kernel.rowTaps, kernel.rowTaps, sums, [&](int k, float* taps) {
#pragma unroll
      for (int i = 0; i < kThreadSamples; ++i) taps[i] = firstTap[k * shape.channels + i * kRowThreads];
    });
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kThreadSamples; ++i) {
    const int sample = int(threadIdx.x) + i * kRowThreads;
    if (sample < samples && y < shape.height)
      kernel.target.row<T>(y)[first + sample] = sampleOfSum<T>(sums[i] / kernel.divisor);
  }
}

}  // namespace

void convolveByLines(const ConvolveKernel& kernel, CudaStream stream) {
  constexpr int kSharedBytes = 48 << 10;
  const ImageShape& shape = kernel.target.shape;
  const int lineBytes = (kTileSamples + 2 * haloSamples(kernel)) * int(sizeof(float));
  const int rows = minOf(4, kSharedBytes / lineBytes);
  const TileGrid grid({groupsPerRow(shape), shape.height}, kTileSamples / kGroupSamples, rows);
  withSampleType(shape.type, [&](auto sample) {
    convolveLines<decltype(sample)>
        <<<grid.blocks, dim3(kRowThreads, rows), rows * lineBytes, stream>>>(kernel, grid);
  });
}

}  // namespace warpix
