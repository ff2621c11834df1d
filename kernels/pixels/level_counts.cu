#include "kernels/common/launches.cuh"
#include "kernels/common/prefix_sum.cuh"
#include "kernels/pixels/level_counts.hpp"

namespace warpix {
namespace {

/// Few bins are counted in shared memory first, since all threads would otherwise wait for the same ones.
template <class T>
struct CountColumns {
  static constexpr int kRows = 32;
  static constexpr int kSharedBins = 3 * 256;

  static int2 threads(const LevelCountKernel& kernel) {
    return {kernel.source.shape.width, divideRoundingUp(kernel.source.shape.height, kRows)};
  }

  static __device__ void run(const LevelCountKernel& kernel, int x, int band) {
    constexpr int kThreads = kBodyBlockWidth * kBodyBlockHeight;
    __shared__ unsigned counts[kSharedBins];
    const ImageShape& shape = kernel.source.shape;
    const int shared = kernel.size() <= kSharedBins ? kernel.size() : 0;
    const auto thread = int(threadIdx.y * kBodyBlockWidth + threadIdx.x);
    for (int i = thread; i < shared; i += kThreads) counts[i] = 0;
    __syncthreads();
    for (int y = band * kRows; x < shape.width && y < minOf((band + 1) * kRows, shape.height); ++y) {
      kernel.countPixel(kernel.source.row<T>(y) + size_t(x) * shape.channels, [&](int index) {
        shared != 0 ? atomicAdd(counts + index, 1U) : addAtomically(kernel.counts + index, 1);
      });
    }
    __syncthreads();
    for (int i = thread; i < shared; i += kThreads) {
      if (counts[i] != 0) addAtomically(kernel.counts + i, counts[i]);
    }
  }
};

}  // namespace

void launch(Batch<LevelCountKernel> batch, CudaStream stream) {
  launchBySampleType<CountColumns>(batch, stream);
}

}  // namespace warpix
