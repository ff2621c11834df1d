#include "kernels/pixels/threshold.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/threshold.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// The compiler vectorises this.
template <class T, int kChannels>
void thresholdRow(const ThresholdFormula<T, kChannels> formula, const T* HWY_RESTRICT pixels, ptrdiff_t count,
                  uint8_t* HWY_RESTRICT to) {
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = formula(pixels + x * kChannels);
}

void thresholdRows(const ThresholdKernel& kernel, int begin, int end) {
  withPixelType(kernel.source.shape, [&]<class T>(T, auto channels) HWY_ATTR {
    const ThresholdFormula<T, channels()> formula(kernel);
    for (int y = begin; y < end; ++y)
      thresholdRow(formula, kernel.source.row<T>(y), kernel.source.shape.width, kernel.target.row(y));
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
