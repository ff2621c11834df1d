#include "kernels/common/grid.cuh"
#include "kernels/filters/sigma_clip.hpp"
#include "kernels/filters/stack.hpp"

namespace warpix {
namespace {

constexpr int kStackThreads = 256;

__device__ size_t threadInGrid() { return size_t(blockIdx.x) * kStackThreads + threadIdx.x; }

unsigned blocksFor(size_t threads) { return unsigned(divideRoundingUp<size_t>(threads, kStackThreads)); }

template <class T>
__global__ void foldFrame(const __grid_constant__ FoldKernel kernel) {
  const size_t sample = threadInGrid();
  if (sample < kernel.count) foldSamples<T>(kernel, sample, sample + 1);
}

template <class To>
__global__ void meanOfFrames(const __grid_constant__ MeanKernel kernel, TileGrid grid) {
  const ImageShape& shape = kernel.target.shape;
  const int2 origin = grid.origin();
  const int x = origin.x + int(threadIdx.x);
  if (x >= shape.width) return;
  for (int c = 0; c < shape.channels; ++c) {
    const size_t sample = size_t(x) * shape.channels + c;
    kernel.target.row<To>(origin.y)[sample] = meanSample<To>(kernel, origin.y, sample);
  }
}

template <class T>
__global__ void medianOfFrames(const __grid_constant__ MedianKernel kernel) {
  const size_t sample = threadInGrid();
  if (sample >= size_t(kernel.frames.shape.width)) return;
  T* median = static_cast<T*>(kernel.medians) + sample;
  if (mayHaveGaps(kernel.frames.shape)) {
    findMedians<1, true>(kernel.frames, sample, median);
  } else {
    findMedians<1, false>(kernel.frames, sample, median);
  }
}

template <class T>
__global__ void clipFrames(const __grid_constant__ SigmaClipKernel kernel) {
  const size_t sample = threadInGrid();
  const size_t columns = kernel.frames.shape.width;
  if (sample >= columns) return;
  float* values = kernel.scratch + sample;
  clipColumns<T, 1>(kernel, sample, {values, columns},
                    {values + columns * kernel.frames.shape.height, columns});
}

}  // namespace

void launch(const FoldKernel& kernel, CudaStream stream) {
  withSampleType(kernel.type, [&](auto sample) {
    foldFrame<decltype(sample)><<<blocksFor(kernel.count), kStackThreads, 0, stream>>>(kernel);
  });
}

void launch(const MeanKernel& kernel, CudaStream stream) {
  const TileGrid grid(kernel.target.shape, kStackThreads, 1);
  withSampleType(kernel.target.shape.type, [&](auto sample) {
    meanOfFrames<decltype(sample)><<<grid.blocks, kStackThreads, 0, stream>>>(kernel, grid);
  });
}

void launch(const MedianKernel& kernel, CudaStream stream) {
  withSampleType(kernel.frames.shape.type, [&](auto sample) {
    medianOfFrames<decltype(sample)>
        <<<blocksFor(kernel.frames.shape.width), kStackThreads, 0, stream>>>(kernel);
  });
}

void launch(const SigmaClipKernel& kernel, CudaStream stream) {
  withSampleType(kernel.frames.shape.type, [&](auto sample) {
    clipFrames<decltype(sample)><<<blocksFor(kernel.frames.shape.width), kStackThreads, 0, stream>>>(kernel);
  });
}

}  // namespace warpix
