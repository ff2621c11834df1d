#include "kernels/common/value_range.hpp"

#include <mutex>

#include "core/thread_pool.hpp"

namespace warpix {

// The compiler vectorises the loop, and memory is its limit with any instruction set.
void launch(const ValueRangeKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.source.shape;
  std::mutex mutex;
  threads.forRowBands(shape, [&](int begin, int end) {
    const size_t rowSamples = size_t(shape.width) * shape.channels;
    ValueRange band;
    for (int y = begin; y < end; ++y) {
      const float* samples = kernel.source.row<float>(y);
      for (size_t i = 0; i < rowSamples; ++i) band.add(samples[i]);
    }
    const std::lock_guard lock(mutex);
    kernel.range->merge(band);
  });
}

}  // namespace warpix
