#include "kernels/filters/convolve_bytes.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/convolve_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

void convolveByteRows(const ConvolveKernel& kernel, const std::vector<WholeTap>& taps, int begin, int end) {
  constexpr hn::ScalableTag<int16_t> kShorts;
  constexpr hn::Rebind<uint8_t, decltype(kShorts)> kBytes;
  constexpr auto kStep = ptrdiff_t(hn::MaxLanes(kShorts));
  const ImageShape& shape = kernel.source.shape;
  const ptrdiff_t channels = shape.channels, samples = shape.width * channels,
                  reach = kernel.left() * channels;
  std::vector<const uint8_t*> rows(taps.size());
  std::vector<WholeTap> live(taps.size());
  for (int y = begin; y < end; ++y) {
    size_t count = 0;
    for (const WholeTap& tap : taps) {
      const int row = borderIndex(y + tap.y, shape.height, kernel.border);
      if (row < 0) continue;
      rows[count] = kernel.source.row(row);
      live[count++] = tap;
    }
    uint8_t* const to = kernel.target.row(y);
    const auto makeOne = [&](ptrdiff_t i) {
      int sum = 0;
      for (size_t k = 0; k < count; ++k) {
        const int x = borderIndex(int(i / channels) + live[k].x, shape.width, kernel.border);
        if (x >= 0) sum += live[k].weight * rows[k][x * channels + i % channels];
      }
      to[i] = uint8_t(clampTo(sum, 0, 255));
    };
    const ptrdiff_t inner = samples - 2 * reach >= kRunVectors * kStep ? samples - 2 * reach : 0;
    for (ptrdiff_t i = 0; i < (inner == 0 ? samples : reach); ++i) makeOne(i);
    for (ptrdiff_t i = reach + inner; inner != 0 && i < samples; ++i) makeOne(i);
    for (ptrdiff_t done = 0; done < inner; done += kRunVectors * kStep) {
      // The last run overlaps the one before it.
      const ptrdiff_t i = reach + std::min(done, inner - kRunVectors * kStep);
      hn::Vec<decltype(kShorts)> sums[kRunVectors];
      for (auto& sum : sums) sum = hn::Zero(kShorts);
      for (size_t k = 0; k < count; ++k) {
        const uint8_t* from = rows[k] + i + live[k].x * channels;
        const auto weight = hn::Set(kShorts, live[k].weight);
        for (int v = 0; v < kRunVectors; ++v)
          sums[v] = sums[v] + hn::PromoteTo(kShorts, hn::LoadU(kBytes, from + v * kStep)) * weight;
      }
      for (int v = 0; v < kRunVectors; ++v)
        hn::StoreU(hn::DemoteTo(kBytes, sums[v]), kBytes, to + i + v * kStep);
    }
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(convolveByteRows);

bool tryConvolvingBytes(const ConvolveKernel& kernel, ThreadPool& threads) {
  // A chosen value, above which a separable filter is faster in floats.
  constexpr int kMostWeights = 25;
  if (kernel.source.shape.type != SampleType::U8 || kernel.divisor != 1 ||
      int64_t(kernel.terms) * kernel.columnTaps * kernel.rowTaps > kMostWeights)
    return false;
  std::vector<WholeTap> taps;
  float total = 0;
  for (int term = 0; term < kernel.terms; ++term) {
    for (int y = 0; y < kernel.columnTaps; ++y) {
      for (int x = 0; x < kernel.rowTaps; ++x) {
        const float down = kernel.column[y], across = kernel.rows[term * kernel.rowTaps + x];
        total += std::fabs(down * across);
        if (down != std::floor(down) || across != std::floor(across) || !(255 * total <= INT16_MAX))
          return false;
        if (down * across != 0)
          taps.push_back({x - kernel.left(), term + y - kernel.above(), int16_t(down * across)});
      }
    }
  }
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(convolveByteRows)(kernel, taps, begin, end);
  });
  return true;
}

}  // namespace warpix
#endif
