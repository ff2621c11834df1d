#include "kernels/pixels/level_counts.hpp"

#include <mutex>

#include "core/thread_pool.hpp"

namespace warpix {

void launch(const LevelCountKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.source.shape;
  const size_t parts = clampTo<size_t>(shape.pixels() / LevelCountKernel::kMostBins / 4, 1, threads.size());
  std::mutex mutex;
  threads.forEach(parts, [&, own = kernel](size_t part) {
    std::vector<uint64_t> counts(own.size());
    withSampleType(shape.type, [&]<class T>(T) {
      for (size_t y = shape.height * part / parts; y < shape.height * (part + 1) / parts; ++y) {
        const T* row = own.source.row<T>(int(y));
        for (size_t x = 0; x < size_t(shape.width); ++x)
          own.countPixel(row + x * shape.channels, [&](int index) { ++counts[index]; });
      }
    });
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < counts.size(); ++i) own.counts[i] += counts[i];
  });
}

}  // namespace warpix
