#include "kernels/features/subpixel.hpp"

#include "core/thread_pool.hpp"

namespace warpix {

void launch(const SubpixelKernel& kernel, ThreadPool& threads) {
  constexpr size_t kBatch = 64;
  threads.forEach(divideRoundingUp(kernel.count, kBatch), [&](size_t batch) {
    withSampleType(kernel.image.shape.type, [&]<class T>(T) {
      for (size_t i = batch * kBatch; i < minOf((batch + 1) * kBatch, kernel.count); ++i) {
        kernel.offsets[i] = subpixelOffsetOf<T>(kernel.image, kernel.keys[i]);
      }
    });
  });
}

}  // namespace warpix
