#include "kernels/common/grid.cuh"
#include "kernels/filters/taps.cuh"
#include "kernels/resize/resize.hpp"

namespace warpix {
namespace {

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

}  // namespace warpix
