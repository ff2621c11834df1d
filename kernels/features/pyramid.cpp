#include "kernels/features/pyramid.hpp"

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/pyramid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

#include "kernels/features/pyramid_formulas.inl"

/// Vectors that a blur works on at once, so that their chains of additions overlap.
constexpr int kBlurVectors = 4;
constexpr int kBlurPixels = kBlurVectors * kLanes;

template <class T>
HWY_INLINE Ints loadSamples(const T* samples) {
  return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<T, decltype(kInts)>(), samples));
}

template <class T>
HWY_INLINE void storeSamples(Ints values, T* samples) {
  const hn::Rebind<T, decltype(kInts)> narrow;
  hn::StoreU(hn::DemoteTo(narrow, values), narrow, samples);
}

template <class T>
void scaleRowsOf(const ScaleLevelKernel& kernel, const int32_t* offsets, const int32_t* shares, int begin,
                 int end) {
  constexpr int kBits = 8 * sizeof(T);
  constexpr int kMask = (1 << kBits) - 1;
  const int sourceWidth = kernel.source.shape.width;
  const int width = kernel.target.shape.width;
  const Buffer lineBuffer((sourceWidth + kLanes) * sizeof(T));
  const Buffer resultBuffer((width + kLanes) * sizeof(T));
  T* line = lineBuffer.data<T>();
  T* result = resultBuffer.data<T>();
  for (int y = begin; y < end; ++y) {
    const LevelTaps taps = levelTaps(kernel, y, kernel.source.shape.height);
    const T* above = kernel.source.row<T>(taps.first);
    const T* below = kernel.source.row<T>(taps.second);
    for (int x = 0; x < sourceWidth; x += kLanes) {
      storeSamples(mixedLevels(loadSamples(above + x), loadSamples(below + x), taps.share), line + x);
    }
    for (int x = 0; x < width; x += kLanes) {
      // One word holds both neighbours. Past the last sample, the second has no share.
      const Ints pair = hn::GatherOffset(kInts, lineBuffer.data<int32_t>(), hn::LoadU(kInts, offsets + x));
      storeSamples(mixedLevels(pair & kMask, (pair >> kBits) & kMask, hn::LoadU(kInts, shares + x)),
                   result + x);
    }
    memcpy(kernel.target.row(y), result, width * sizeof(T));
  }
}

/// Blurs `Vectors` vectors of columns. `rows` points at the centre row of the window.
template <int Vectors, class T>
HWY_INLINE void blurColumns(const BlurLevelKernel& kernel, const T* const* rows, int x, float* line) {
  Floats sums[Vectors];
  for (int v = 0; v < Vectors; ++v) {
    sums[v] = hn::ConvertTo(kFloats, loadSamples(rows[0] + x + v * kLanes)) * kernel.weights[0];
  }
  for (int k = 1; k <= kernel.radius; ++k) {
    for (int v = 0; v < Vectors; ++v) {
      const Ints pair = loadSamples(rows[-k] + x + v * kLanes) + loadSamples(rows[k] + x + v * kLanes);
      sums[v] = withBlurPair(sums[v], hn::ConvertTo(kFloats, pair), kernel.weights[k]);
    }
  }
  for (int v = 0; v < Vectors; ++v) hn::StoreU(sums[v], kFloats, line + x + v * kLanes);
}

template <class T>
HWY_INLINE void blurAlongLine(const BlurLevelKernel& kernel, const float* line, T* result) {
  Floats sums[kBlurVectors];
  for (int v = 0; v < kBlurVectors; ++v) sums[v] = hn::LoadU(kFloats, line + v * kLanes) * kernel.weights[0];
  for (int k = 1; k <= kernel.radius; ++k) {
    for (int v = 0; v < kBlurVectors; ++v) {
      const Floats pair =
          hn::LoadU(kFloats, line + v * kLanes - k) + hn::LoadU(kFloats, line + v * kLanes + k);
      sums[v] = withBlurPair(sums[v], pair, kernel.weights[k]);
    }
  }
  for (int v = 0; v < kBlurVectors; ++v) storeSamples(toSampleBits<T>(sums[v]), result + v * kLanes);
}

template <class T>
void blurRowsOf(const BlurLevelKernel& kernel, int begin, int end) {
  constexpr int kMargin = 16;  // At least kMaxRadius, and keeps the line aligned.
  const int width = kernel.source.shape.width;
  const Buffer lineBuffer((size_t(width) + 2 * kMargin + kBlurPixels) * sizeof(float));
  memset(lineBuffer.data(), 0, lineBuffer.size());
  float* line = lineBuffer.data<float>() + kMargin;
  const T* window[2 * BlurLevelKernel::kMaxRadius + 1];
  const T** rows = window + BlurLevelKernel::kMaxRadius;
  for (int y = begin; y < end; ++y) {
    for (int k = -kernel.radius; k <= kernel.radius; ++k) {
      rows[k] = kernel.source.row<T>(borderIndex(y + k, kernel.source.shape.height, Border::Reflect101));
    }
    int x = 0;
    for (; x + kBlurPixels <= width; x += kBlurPixels) blurColumns<kBlurVectors>(kernel, rows, x, line);
    for (; x < width; x += kLanes) blurColumns<1>(kernel, rows, x, line);
    for (int k = 1; k <= kernel.radius; ++k) {
      line[-k] = line[borderIndex(-k, width, Border::Reflect101)];
      line[width - 1 + k] = line[borderIndex(width - 1 + k, width, Border::Reflect101)];
    }
    T* target = kernel.target.row<T>(y);
    for (x = 0; x + kBlurPixels <= width; x += kBlurPixels) blurAlongLine(kernel, line + x, target + x);
    T last[kBlurPixels];
    blurAlongLine(kernel, line + x, last);
    memcpy(target + x, last, (width - x) * sizeof(T));
    if (kernel.halved.data == nullptr || y % 2 != 0) continue;
    T* halved = kernel.halved.row<T>(y / 2);
    for (x = 0; x < (width + 1) / 2; ++x) halved[x] = target[2 * x];
  }
}

}  // namespace

void scaleLevelRows(const ScaleLevelKernel& kernel, const int32_t* offsets, const int32_t* shares, int begin,
                    int end) {
  if (kernel.source.shape.type == SampleType::U8)
    return scaleRowsOf<uint8_t>(kernel, offsets, shares, begin, end);
  scaleRowsOf<uint16_t>(kernel, offsets, shares, begin, end);
}

void blurLevelRows(const BlurLevelKernel& kernel, int begin, int end) {
  if (kernel.source.shape.type == SampleType::U8) return blurRowsOf<uint8_t>(kernel, begin, end);
  blurRowsOf<uint16_t>(kernel, begin, end);
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(scaleLevelRows);
HWY_EXPORT(blurLevelRows);

void launch(const ScaleLevelKernel& kernel, ThreadPool& threads) {
  const int width = kernel.target.shape.width;
  std::vector<int32_t> offsets(width + HWY_MAX_BYTES);
  std::vector<int32_t> shares(offsets.size());
  for (int x = 0; x < width; ++x) {
    const LevelTaps taps = levelTaps(kernel, x, kernel.source.shape.width);
    offsets[x] = taps.first * kernel.source.shape.pixelBytes();
    shares[x] = taps.share;
  }
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(scaleLevelRows)(kernel, offsets.data(), shares.data(), begin, end);
  });
}

void launch(const BlurLevelKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(blurLevelRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
