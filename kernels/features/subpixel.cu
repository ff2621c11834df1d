#include "kernels/features/subpixel.hpp"

namespace warpix {
namespace {

/// There are few corners, and small blocks spread them over the multiprocessors.
constexpr size_t kSubpixelThreads = 32;

template <class T>
__global__ void placeCorners(const __grid_constant__ SubpixelKernel kernel) {
  const size_t index = blockIdx.x * kSubpixelThreads + threadIdx.x;
  if (index < kernel.count) kernel.offsets[index] = subpixelOffsetOf<T>(kernel.image, kernel.keys[index]);
}

}  // namespace

void launch(const SubpixelKernel& kernel, CudaStream stream) {
  withSampleType(kernel.image.shape.type, [&](auto sample) {
    placeCorners<decltype(sample)>
        <<<divideRoundingUp(kernel.count, kSubpixelThreads), kSubpixelThreads, 0, stream>>>(kernel);
  });
}

}  // namespace warpix
