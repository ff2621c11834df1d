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
struct SlideDown {
  static WARPIX_HD int2 threads(const SauvolaKernel& kernel) {
    return {kernel.source.shape.width, divideRoundingUp(kernel.source.shape.height, kernel.stretch())};
  }

  static __device__ void run(const SauvolaKernel& kernel, int x, int part) {
    if (x >= threads(kernel).x || part >= threads(kernel).y) return;
    const auto at = [&](int y) { return y < 0 ? WindowSums() : sumsOfPixel<T>(kernel, x, y); };
    WindowSums column;
    kernel.slide(
        part, kernel.source.shape.height,
        [&](int entering, int leaving) { column.exchange(at(entering), at(leaving)); },
        [&](int y) { kernel.columns[size_t(y) * kernel.source.shape.width + x] = column; });
  }
};

template <class T>
struct SlideAlong {
  static WARPIX_HD int2 threads(const SauvolaKernel& kernel) {
    return {kernel.source.shape.height, divideRoundingUp(kernel.source.shape.width, kernel.stretch())};
  }

  static __device__ void run(const SauvolaKernel& kernel, int y, int part) {
    if (y >= threads(kernel).x || part >= threads(kernel).y) return;
    kernel.slideAlong(kernel.columns + size_t(y) * kernel.source.shape.width, part,
                      [&](int x, const WindowSums& window) {
                        kernel.target.row(y)[x] = kernel.verdict(sumsOfPixel<T>(kernel, x, y), window);
                      });
  }
};

}  // namespace

void launch(Batch<SauvolaKernel> batch, CudaStream stream) {
  launchBySampleType<SlideDown>(batch, stream);
  launchBySampleType<SlideAlong>(batch, stream);
}

}  // namespace warpix
