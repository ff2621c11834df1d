#include "kernels/pixels/integral.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/integral.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// The compiler vectorises this.
template <class T>
void addRow(const Summand<T> summand, const T* HWY_RESTRICT samples, size_t count,
            IntegralSum<T>* HWY_RESTRICT columns) {
  for (size_t i = 0; i < count; ++i) columns[i] += summand(samples[i]);
}

/// For some columns, puts the sums above each band into that band's first row.
void sumAboveBands(const IntegralKernel& kernel, int bandRows, size_t first, size_t count) {
  withSampleType(kernel.source.shape.type, [&]<class T>(T) HWY_ATTR {
    std::vector<IntegralSum<T>> columns(count);
    for (int top = 0; top < kernel.source.shape.height; top += bandRows) {
      for (int y = maxOf(top - bandRows, 0); y < top; ++y)
        addRow(Summand<T>(kernel.source.shape), kernel.source.row<T>(y) + first, count, columns.data());
      std::ranges::copy(columns, kernel.row<T>(top) + first);
    }
  });
}

/// Integers may be added in any order, so one pass makes a row from the one above.
template <class T>
void extendDown(const T* HWY_RESTRICT samples, const IntegralSum<T>* HWY_RESTRICT above, size_t count,
                size_t channels, IntegralSum<T>* HWY_RESTRICT to) {
  // The stores wait for their cache lines, so those are fetched some runs early.
  constexpr size_t kRunPixels = 64, kSumsAhead = 512, kSumsPerLine = 8;
  for (size_t c = 0; c < channels; ++c) {
    IntegralSum<T> sum = 0;
    for (size_t begin = 0; begin < count; begin += kRunPixels * channels) {
      const size_t end = minOf(begin + kRunPixels * channels, count);
      for (size_t i = begin + kSumsAhead; c == 0 && i < minOf(end + kSumsAhead, count); i += kSumsPerLine)
        hwy::Prefetch(to + i);
#pragma GCC unroll 8
      for (size_t i = begin + c; i < end; i += channels) to[i] = above[i] + (sum += samples[i]);
    }
  }
}

void integrateBand(const IntegralKernel& kernel, int begin, int end) {
  withSampleType(kernel.source.shape.type, [&]<class T>(T) HWY_ATTR {
    const size_t count = kernel.rowSamples();
    const size_t channels = kernel.source.shape.channels;
    std::vector<IntegralSum<T>> columns(kernel.row<T>(begin), kernel.row<T>(begin) + count);
    for (int y = begin; y < end; ++y) {
      IntegralSum<T>* to = kernel.row<T>(y);
      if constexpr (std::is_integral_v<T>) {
        if (y != begin && !mayHaveGaps(kernel.source.shape)) {
          extendDown(kernel.source.row<T>(y), kernel.row<T>(y - 1), count, channels, to);
          continue;
        }
      }
      addRow(Summand<T>(kernel.source.shape), kernel.source.row<T>(y), count, columns.data());
      for (size_t c = 0; c < channels; ++c) {
        IntegralSum<T> sum = 0;
#pragma GCC unroll 4
        for (size_t i = c; i < count; i += channels) to[i] = storedSum(sum += columns[i]);
      }
    }
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(sumAboveBands);
HWY_EXPORT(integrateBand);

void launch(const IntegralKernel& kernel, ThreadPool& threads) {
  constexpr size_t kStripSamples = 512;
  const int height = kernel.source.shape.height;
  const int bandRows = divideRoundingUp(height, threads.size());
  threads.forEach(divideRoundingUp(kernel.rowSamples(), kStripSamples), [&](size_t strip) {
    const size_t first = strip * kStripSamples;
    HWY_DYNAMIC_DISPATCH(sumAboveBands)
    (kernel, bandRows, first, minOf(kStripSamples, kernel.rowSamples() - first));
  });
  threads.forEach(divideRoundingUp(height, bandRows), [&](size_t band) {
    HWY_DYNAMIC_DISPATCH(integrateBand)
    (kernel, int(band) * bandRows, minOf(int(band + 1) * bandRows, height));
  });
}

}  // namespace warpix
#endif
