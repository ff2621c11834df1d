#include "kernels/filters/taps.hpp"

#include <array>

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/taps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/load-inl.hpp"
#include "kernels/common/store-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

#include "kernels/filters/taps_formulas.inl"

/// Vectors that are summed at once, so that their chains of additions overlap.
constexpr int kRunVectors = 4;
constexpr int kRunSamples = kRunVectors * kLanes;
/// Whole pixels of any channel count, and whole runs.
constexpr int kChunkSamples = 768;

/// Rows of an image, and a weight for each.
struct WeightedRows {
  SampleType type;
  const uint8_t* const* rows;
  const float* weights;
  int count;
  /// 2 or 4 if colour is to be multiplied by the last of so many channels, and otherwise 0.
  int alphaPeriod;
};

HWY_INLINE Floats timesAlpha(Floats samples, int period) {
  const auto isAlpha = hn::Eq(hn::Iota(kInts, 1) & (period - 1), hn::Zero(kInts));
  const Floats alpha = period == 2 ? hn::DupOdd(samples) : hn::Broadcast<3>(samples);
  return hn::IfThenElse(hn::RebindMask(kFloats, isAlpha), samples, samples * alpha);
}

template <int N, bool kAlpha, class T>
HWY_INLINE void sumColumnRun(const WeightedRows& from, size_t sample, float* line) {
  Floats sums[N] = {};
  addWeightedTaps(from.weights, from.count, sums, [&](int k, Floats* taps) HWY_ATTR {
    for (int v = 0; v < N; ++v) {
      taps[v] = loadAs(kFloats, reinterpret_cast<const T*>(from.rows[k]) + sample + v * kLanes);
      if constexpr (kAlpha) taps[v] = timesAlpha(taps[v], from.alphaPeriod);
    }
  });
  for (int v = 0; v < N; ++v) hn::StoreU(sums[v], kFloats, line + v * kLanes);
}

/// The sums of `count` samples from `first` on, which starts a pixel. It writes on to the end of a vector.
HWY_NOINLINE void sumColumns(const WeightedRows& from, size_t first, size_t count, float* line) {
  withSampleType(from.type, [&]<class T>(T) HWY_ATTR {
    size_t i = 0;
    if (from.alphaPeriod != 0) {
      for (; i < count; i += kLanes) sumColumnRun<1, true, T>(from, first + i, line + i);
    }
    for (; i + kRunSamples <= count; i += kRunSamples)
      sumColumnRun<kRunVectors, false, T>(from, first + i, line + i);
    for (; i < count; i += kLanes) sumColumnRun<1, false, T>(from, first + i, line + i);
  });
}

HWY_NOINLINE void storeSums(const float* sums, int count, const ImageView& target, int y, size_t first) {
  withSampleType(target.shape.type,
                 [&]<class T>(T) HWY_ATTR { storeRescaled(sums, count, 1, 0, target.row<T>(y) + first); });
}

/// Along a row each target pixel has weights of its own, so a resize makes its vectors of this many rows.
constexpr int kWovenRows = 4;
constexpr hn::FixedTag<float, kWovenRows> kWoven;
using Chunks = float[kWovenRows][kChunkSamples];

/// The column sums of target rows from `top` on, woven sample by sample. The last row stands in for those
/// below.
void weaveColumnSums(const ResizeKernel& kernel, int top, float* woven) {
  const ImageShape& shape = kernel.source.shape;
  std::vector<const uint8_t*> rows(size_t(kWovenRows) * kernel.down.pitch);
  WeightedRows from[kWovenRows];
  for (int r = 0; r < kWovenRows; ++r) {
    const int y = minOf(top + r, kernel.target.shape.height - 1);
    const TapSpan span = kernel.down.spans[y];
    const uint8_t** own = rows.data() + size_t(r) * kernel.down.pitch;
    for (int k = 0; k < span.count; ++k) own[k] = kernel.source.row(span.first + k);
    from[r] = {shape.type, own, kernel.down.weightsOf(y), span.count, shape.hasAlpha() ? shape.channels : 0};
  }
  const size_t samples = size_t(shape.width) * shape.channels;
  HWY_ALIGN Chunks sums;
  for (size_t first = 0; first < samples; first += kChunkSamples) {
    const size_t count = minOf<size_t>(kChunkSamples, samples - first);
    for (int r = 0; r < kWovenRows; ++r) sumColumns(from[r], first, count, sums[r]);
    for (size_t i = 0; i < count; i += kLanes) {
      hn::StoreInterleaved4(hn::Load(kFloats, sums[0] + i), hn::Load(kFloats, sums[1] + i),
                            hn::Load(kFloats, sums[2] + i), hn::Load(kFloats, sums[3] + i), kFloats,
                            woven + (first + i) * kWovenRows);
    }
  }
}

template <int C>
void resizeWovenPixels(const AxisTaps& across, const float* woven, int left, int count, float* results) {
  using Woven = hn::Vec<hn::FixedTag<float, kWovenRows>>;
  for (int x = left; x < left + count; ++x, results += C * kWovenRows) {
    const float* first = woven + size_t(across.spans[x].first) * C * kWovenRows;
    Woven pixel[C] = {};
    addWeightedTaps(across.weightsOf(x), across.spans[x].count, pixel,
                    [&](ptrdiff_t k, Woven* taps) HWY_ATTR {
                      for (int c = 0; c < C; ++c)
                        taps[c] = hn::Load(kWoven, first + (k * C + c) * kWovenRows);
                    });
    divideByAlpha(pixel);
    for (int c = 0; c < C; ++c) hn::Store(pixel[c], kWoven, results + c * kWovenRows);
  }
}

void resizeWovenRows(const ResizeKernel& kernel, int top, const float* woven) {
  constexpr std::array kByChannels = {resizeWovenPixels<1>, resizeWovenPixels<2>, resizeWovenPixels<3>,
                                      resizeWovenPixels<4>};
  const ImageShape& shape = kernel.target.shape;
  const int chunkPixels = kChunkSamples / shape.channels;
  HWY_ALIGN float results[kWovenRows * kChunkSamples] = {};
  HWY_ALIGN Chunks rows;
  for (int left = 0; left < shape.width; left += chunkPixels) {
    const int pixels = minOf(chunkPixels, shape.width - left);
    kByChannels[shape.channels - 1](kernel.across, woven, left, pixels, results);
    for (int i = 0; i < pixels * shape.channels; i += kLanes) {
      Floats parts[kWovenRows];
      hn::LoadInterleaved4(kFloats, results + i * kWovenRows, parts[0], parts[1], parts[2], parts[3]);
      for (int r = 0; r < kWovenRows; ++r) hn::Store(parts[r], kFloats, rows[r] + i);
    }
    for (int r = 0; r < minOf(kWovenRows, shape.height - top); ++r)
      storeSums(rows[r], pixels * shape.channels, kernel.target, top + r, size_t(left) * shape.channels);
  }
}

/// The column sums for the rows from `top` on, with the border on both sides.
void sumPaddedColumns(const ConvolveKernel& kernel, int top, float* padded) {
  const ImageShape& shape = kernel.source.shape;
  const uint8_t* rows[ConvolveKernel::kMaxSide];
  float weights[ConvolveKernel::kMaxSide];
  for (int k = 0; k < kernel.columnTaps; ++k) {
    const int y = borderIndex(top + k, shape.height, kernel.border);
    rows[k] = kernel.source.row(maxOf(y, 0));
    weights[k] = y < 0 ? 0 : kernel.column[k];
  }
  const ptrdiff_t channels = shape.channels;
  float* line = padded + kernel.left() * channels;
  sumColumns({shape.type, rows, weights, kernel.columnTaps, 0}, 0, shape.width * channels, line);
  const auto pad = [&](int x) HWY_ATTR {
    const int standIn = borderIndex(x, shape.width, kernel.border);
    for (int c = 0; c < channels; ++c)
      line[x * channels + c] = standIn < 0 ? 0 : line[standIn * channels + c];
  };
  for (int k = 1; k <= kernel.left(); ++k) {
    pad(-k);
    pad(shape.width - 1 + k);
  }
}

/// Adds one term to a row's totals, and after the last one divides them.
HWY_NOINLINE void addTerm(const ConvolveKernel& kernel, int term, const float* padded, float* totals) {
  const ptrdiff_t channels = kernel.source.shape.channels;
  const float* weights = kernel.rows + term * kernel.rowTaps;
  const bool divides = term == kernel.terms - 1 && kernel.divisor != 1;
  for (ptrdiff_t i = 0; i < kernel.source.shape.width * channels; i += kRunSamples) {
    Floats sums[kRunVectors];
    WARPIX_UNROLL  // As a loop it would become a call of memcpy.
        for (int v = 0; v < kRunVectors; ++v) sums[v] =
            term == 0 ? hn::Zero(kFloats) : hn::Load(kFloats, totals + i + v * kLanes);
    addWeightedTaps(weights, kernel.rowTaps, sums, [&](int k, Floats* taps) HWY_ATTR {
      for (int v = 0; v < kRunVectors; ++v)
        taps[v] = hn::LoadU(kFloats, padded + i + k * channels + v * kLanes);
    });
    for (int v = 0; v < kRunVectors; ++v)
      hn::Store(divides ? sums[v] / kernel.divisor : sums[v], kFloats, totals + i + v * kLanes);
  }
}

}  // namespace

void resizeRows(const ResizeKernel& kernel, int begin, int end) {
  const size_t samples = size_t(kernel.source.shape.width) * kernel.source.shape.channels;
  const Buffer woven((samples + kLanes) * kWovenRows * sizeof(float));
  for (int top = begin; top < end; top += kWovenRows) {
    weaveColumnSums(kernel, top, woven.data<float>());
    resizeWovenRows(kernel, top, woven.data<float>());
  }
}

void convolveRows(const ConvolveKernel& kernel, int begin, int end) {
  const ImageShape& shape = kernel.source.shape;
  const size_t samples = size_t(shape.width) * shape.channels;
  const Buffer padded((samples + kernel.rowTaps * shape.channels + kRunSamples) * sizeof(float));
  const Buffer totals((samples + kRunSamples) * sizeof(float));
  memset(padded.data(), 0, padded.size());
  for (int y = begin; y < end; ++y) {
    for (int term = 0; term < kernel.terms; ++term) {
      sumPaddedColumns(kernel, y - kernel.above() + term, padded.data<float>());
      addTerm(kernel, term, padded.data<float>(), totals.data<float>());
    }
    for (size_t i = 0; i < samples; i += kChunkSamples)
      storeSums(totals.data<float>() + i, int(minOf<size_t>(kChunkSamples, samples - i)), kernel.target, y,
                i);
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(resizeRows);
HWY_EXPORT(convolveRows);

void launch(const ResizeKernel& kernel, ThreadPool& threads) {
  constexpr int kBandRows = 16;  // Whole groups of woven rows.
  const int height = kernel.target.shape.height;
  threads.forEach(divideRoundingUp(height, kBandRows), [&](size_t band) {
    const int begin = int(band) * kBandRows;
    HWY_DYNAMIC_DISPATCH(resizeRows)(kernel, begin, minOf(begin + kBandRows, height));
  });
}

void launch(const ConvolveKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(convolveRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
