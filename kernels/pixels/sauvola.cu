#include "kernels/common/launches.cuh"
#include "kernels/pixels/sauvola.hpp"

namespace warpix {
namespace {

template <class T>
__device__ WindowSums sumsOfPixel(const SauvolaKernel& kernel, int x, int y) {
  const T* row = kernel.source.row<T>(y);
  return kernel.source.shape.hasAlpha() ? kernel.sumsOf<2>(row, x) : kernel.sumsOf<1>(row, x);
}

template <class T>
struct SumColumns {
  static WARPIX_HD int2 threads(const SauvolaKernel& kernel) {
    return {kernel.source.shape.width, kernel.blocksOf(kernel.source.shape.height)};
  }

  static __device__ void run(const SauvolaKernel& kernel, int x, int block) {
    if (x >= threads(kernel).x || block >= threads(kernel).y) return;
    const ImageShape& shape = kernel.source.shape;
    kernel.sumBlock(
        block, shape.height, [&](int y) { return sumsOfPixel<T>(kernel, x, y); }, kernel.scratch + x,
        shape.width);
  }
};

template <class T>
struct SumRowsAndJudge {
  static WARPIX_HD int2 threads(const SauvolaKernel& kernel) {
    return {kernel.blocksOf(kernel.source.shape.width), kernel.source.shape.height};
  }

  static __device__ void run(const SauvolaKernel& kernel, int block, int y) {
    if (block >= threads(kernel).x || y >= threads(kernel).y) return;
    const int width = kernel.source.shape.width;
    WindowSums* columns = kernel.scratch + size_t(y) * width;
    WindowSums* windows = columns + size_t(width) * kernel.source.shape.height;
    kernel.sumBlock(
        block, width, [&](int x) { return columns[x]; }, windows, 1);
    for (int x = block * kernel.side(); x < minOf((block + 1) * kernel.side(), width); ++x)
      kernel.target.row(y)[x] = kernel.verdict(sumsOfPixel<T>(kernel, x, y), windows[x]);
  }
};

}  // namespace

void launch(Batch<SauvolaKernel> batch, CudaStream stream) {
  launchBySampleType<SumColumns>(batch, stream);
  launchBySampleType<SumRowsAndJudge>(batch, stream);
}

}  // namespace warpix
