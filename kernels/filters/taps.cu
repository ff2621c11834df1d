#include "kernels/common/grid.cuh"
#include "kernels/filters/runs.cuh"
#include "kernels/filters/taps.hpp"

namespace warpix {
namespace {

/// Adding zero turns -0 into 0, as the CPU's store does.
template <class T>
__device__ __forceinline__ T sampleOfSum(float sum) {
  return toSampleDirectly<T>(std::is_same_v<T, float> ? sum + 0.0F : sum);
}

__device__ __forceinline__ void storeSum(const ImageView& target, int y, size_t sample, float sum) {
  if (target.shape.type == SampleType::U8) {
    target.row<uint8_t>(y)[sample] = sampleOfSum<uint8_t>(sum);
  } else if (target.shape.type == SampleType::U16) {
    target.row<uint16_t>(y)[sample] = sampleOfSum<uint16_t>(sum);
  } else {
    target.row<float>(y)[sample] = sampleOfSum<float>(sum);
  }
}

/// The column sums of target rows from `top` to `bottom` go to the scratch. A thread takes a group of
/// samples.
template <class T>
__global__ void resizeDown(const __grid_constant__ ResizeKernel kernel, TileGrid grid, int top, int bottom) {
  const ImageShape& shape = kernel.source.shape;
  const int2 origin = grid.origin();
  const size_t sample = (size_t(origin.x) + threadIdx.x) * kGroupSamples;
  const int y = top + origin.y + int(threadIdx.y);
  if (sample >= size_t(shape.width) * shape.channels || y >= bottom) return;
  const TapSpan span = kernel.down.spans[y];
  float sums[kGroupSamples] = {};
  // The last group of a row may end in its padding.
  addWeightedTaps(kernel.down.weightsOf(y), span.count, sums, [&](int k, float* taps) {
    loadGroup(kernel.source.row<T>(span.first + k) + sample, taps);
    if (!shape.hasAlpha()) return;
    taps[0] *= shape.channels == 2 ? taps[1] : taps[3];
    if (shape.channels == 4) taps[1] *= taps[3];
    taps[2] *= taps[3];
  });
  kernel.scratch.row<float4>(y - top)[sample / kGroupSamples] = {sums[0], sums[1], sums[2], sums[3]};
}

template <int C>
__global__ void resizeAcross(const __grid_constant__ ResizeKernel kernel, TileGrid grid, int top,
                             int bottom) {
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x);
  const int y = top + origin.y + int(threadIdx.y);
  if (x >= kernel.target.shape.width || y >= bottom) return;
  const TapSpan span = kernel.across.spans[x];
  const float* first = kernel.scratch.row<float>(y - top) + size_t(span.first) * C;
  float pixel[C] = {};
  addWeightedTaps(kernel.across.weightsOf(x), span.count, pixel, [&](int k, float* taps) {
#pragma unroll
    for (int c = 0; c < C; ++c) taps[c] = first[size_t(k) * C + c];
  });
  divideByAlpha(pixel);
#pragma unroll
  for (int c = 0; c < C; ++c) storeSum(kernel.target, y, size_t(x) * C + c, pixel[c]);
}

/// A row of a convolution's tile has this many threads, and each makes samples that lie so far apart.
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
    int64_t standIns[kGroupSamples];
#pragma unroll
    for (int i = 0; i < kGroupSamples; ++i) {
      const int64_t pixel = (sample + i - (sample + i < 0 ? shape.channels - 1 : 0)) / shape.channels;
      const int x = borderIndex(int(pixel), shape.width, kernel.border);
      standIns[i] = x < 0 ? -1 : sample + i + (x - pixel) * shape.channels;
    }
    addWeightedTaps(kernel.column, kernel.columnTaps, sums, [&](int k, float* taps) {
      const int y = borderIndex(top + k, shape.height, kernel.border);
#pragma unroll
      for (int i = 0; i < kGroupSamples; ++i)
        taps[i] = y < 0 || standIns[i] < 0 ? 0.0F : float(kernel.source.row<T>(y)[standIns[i]]);
    });
  }
  return {sums[0], sums[1], sums[2], sums[3]};
}

/// For each term, a block puts the column sums of its tile and halo into shared memory, and sums along them.
template <class T>
__global__ void __launch_bounds__(4 * kRowThreads)
    convolveTile(const __grid_constant__ ConvolveKernel kernel, TileGrid grid) {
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

void launch(const ResizeKernel& kernel, CudaStream stream) {
  const ImageShape& shape = kernel.target.shape;
  const dim3 block(32, 8);
  for (int top = 0; top < shape.height; top += kernel.scratch.shape.height) {
    const int bottom = minOf(top + kernel.scratch.shape.height, shape.height);
    const TileGrid groups({groupsPerRow(kernel.source.shape), bottom - top}, int(block.x), int(block.y));
    const TileGrid pixels({shape.width, bottom - top}, int(block.x), int(block.y));
    withPixelType(shape, [&](auto sample, auto channels) {
      resizeDown<decltype(sample)><<<groups.blocks, block, 0, stream>>>(kernel, groups, top, bottom);
      resizeAcross<decltype(channels)::value>
          <<<pixels.blocks, block, 0, stream>>>(kernel, pixels, top, bottom);
    });
  }
}

void launch(const ConvolveKernel& kernel, CudaStream stream) {
  constexpr int kSharedBytes = 48 << 10;
  const ImageShape& shape = kernel.target.shape;
  const int lineBytes = (kTileSamples + 2 * haloSamples(kernel)) * int(sizeof(float));
  const int rows = minOf(4, kSharedBytes / lineBytes);
  const TileGrid grid({groupsPerRow(shape), shape.height}, kTileSamples / kGroupSamples, rows);
  withSampleType(shape.type, [&](auto sample) {
    convolveTile<decltype(sample)>
        <<<grid.blocks, dim3(kRowThreads, rows), rows * lineBytes, stream>>>(kernel, grid);
  });
}

}  // namespace warpix
