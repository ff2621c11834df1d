#include "kernels/common/launches.cuh"
#include "kernels/warp/lens.hpp"

namespace warpix {
namespace {

template <class T, int N>
struct ThroughLens {
  static int2 threads(const LensKernel& kernel) {
    return {kernel.target.shape.width, kernel.target.shape.height};
  }

  static __device__ void run(const LensKernel& kernel, int x, int y) {
    const ImageShape& shape = kernel.target.shape;
    if (x < shape.width && y < shape.height)
      storeSampleAt<T, N>(kernel, kernel.sourceOf(x, y),
                          kernel.target.row<T>(y) + size_t(x) * shape.channels);
  }
};

}  // namespace

void launch(Batch<LensKernel> batch, CudaStream stream) {
  launchBodies(batch, stream, [](const LensKernel& kernel, const auto& use) {
    withSampleType(kernel.source.shape.type, [&](auto sample) {
      withTapCount(kernel.interpolation,
                   [&](auto taps) { use(ThroughLens<decltype(sample), decltype(taps)::value>()); });
    });
  });
}

}  // namespace warpix
