#include "kernels/pixels/threshold.hpp"

#include <hwy/cache_control.h>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/threshold.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// The compiler vectorises this.
template <class T, int kChannels>
HWY_INLINE void thresholdRun(const ThresholdFormula<T, kChannels> formula, const T* HWY_RESTRICT pixels,
                             ptrdiff_t count, uint8_t* HWY_RESTRICT to) {
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = formula(pixels + x * kChannels);
}

void thresholdRows(const ThresholdKernel& kernel, int begin, int end) {
  constexpr ptrdiff_t kRunPixels = 256, kCacheLineBytes = 64;
  withPixelType(kernel.source.shape, [&]<class T>(T, auto channels) HWY_ATTR {
    const ThresholdFormula<T, channels()> formula(kernel);
    const ptrdiff_t width = kernel.source.shape.width;
    for (int y = begin; y < end; ++y) {
      // Fetching the next row run by run keeps the memory busy during the arithmetic.
      const uint8_t* next = kernel.source.row(minOf(y + 1, end - 1));
      for (ptrdiff_t x = 0; x < width; x += kRunPixels) {
        const ptrdiff_t count = minOf(kRunPixels, width - x), pixelBytes = channels() * sizeof(T);
        for (ptrdiff_t i = x * pixelBytes; i < (x + count) * pixelBytes; i += kCacheLineBytes)
          hwy::Prefetch(next + i);
        thresholdRun(formula, kernel.source.row<T>(y) + x * channels(), count, kernel.target.row(y) + x);
      }
    }
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(thresholdRows);

void launch(const ThresholdKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(thresholdRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
