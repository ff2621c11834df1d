#include "kernels/pixels/sauvola.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/sauvola.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// All columns slide together, so that the compiler vectorises these loops.
template <class T, int kChannels>
void sauvolaBandOf(const SauvolaKernel kernel, int band) {
  const int width = kernel.source.shape.width;
  std::vector<WindowSums> columns(width), windows(width);
  const auto move = [&](int entering, int leaving) HWY_ATTR {
    const T* in = kernel.source.row<T>(entering);
    if (leaving < 0) {
      for (int x = 0; x < width; ++x) columns[x].exchange(kernel.sumsOf<kChannels>(in, x), {});
      return;
    }
    const T* out = kernel.source.row<T>(leaving);
    for (int x = 0; x < width; ++x)
      columns[x].exchange(kernel.sumsOf<kChannels>(in, x), kernel.sumsOf<kChannels>(out, x));
  };
  kernel.slide(band, kernel.source.shape.height, move, [&](int y) HWY_ATTR {
    for (int part = 0; part * kernel.stretch() < width; ++part)
      kernel.slideAlong(columns.data(), part, [&](int x, const WindowSums& sums) { windows[x] = sums; });
    const SauvolaKernel own = kernel;
    const T* HWY_RESTRICT samples = own.source.row<T>(y);
    const WindowSums* HWY_RESTRICT sums = windows.data();
    uint8_t* HWY_RESTRICT to = own.target.row(y);
    for (int x = 0; x < own.source.shape.width; ++x)
      to[x] = own.verdict(own.sumsOf<kChannels>(samples, x), sums[x]);
  });
}

void sauvolaBand(const SauvolaKernel& kernel, int band) {
  withSampleType(kernel.source.shape.type, [&]<class T>(T) HWY_ATTR {
    kernel.source.shape.hasAlpha() ? sauvolaBandOf<T, 2>(kernel, band) : sauvolaBandOf<T, 1>(kernel, band);
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(sauvolaBand);

void launch(const SauvolaKernel& kernel, ThreadPool& threads) {
  threads.forEach(divideRoundingUp(kernel.source.shape.height, kernel.stretch()), [&](size_t band) {
    HWY_DYNAMIC_DISPATCH(sauvolaBand)(kernel, int(band));
  });
}

}  // namespace warpix
#endif
