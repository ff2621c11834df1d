#include "kernels/resize/resize.hpp"

#include <array>

#include "core/buffer.hpp"
#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resize/resize.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// Horizontal weights differ from pixel to pixel, so the horizontal pass is vectorised across this many rows.
constexpr int kInterleavedRows = 4;
constexpr hn::FixedTag<float, kInterleavedRows> kAcrossRows;
using Chunks = float[kInterleavedRows][kChunkSamples];

/// The column sums of the target rows from `top` on, interleaved sample by sample. Rows past the bottom
/// repeat the last one.
void interleaveColumnSums(const ResizeKernel& kernel, int top, float* interleaved) {
  const ImageShape& shape = kernel.source.shape;
  std::vector<const uint8_t*> rows(size_t(kInterleavedRows) * kernel.down.pitch);
  WeightedRows from[kInterleavedRows];
  for (int r = 0; r < kInterleavedRows; ++r) {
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
    for (int r = 0; r < kInterleavedRows; ++r) sumColumns(from[r], first, count, sums[r]);
    for (size_t i = 0; i < count; i += kLanes) {
      hn::StoreInterleaved4(hn::Load(kFloats, sums[0] + i), hn::Load(kFloats, sums[1] + i),
                            hn::Load(kFloats, sums[2] + i), hn::Load(kFloats, sums[3] + i), kFloats,
                            interleaved + (first + i) * kInterleavedRows);
    }
  }
}

template <int C>
void resizeInterleavedPixels(const ResizeKernel& kernel, const float* interleaved, int left, int count,
                             float* results) {
  const AxisTaps across = kernel.across;
  const bool hasAlpha = kernel.source.shape.hasAlpha();
  using AcrossRows = hn::Vec<hn::FixedTag<float, kInterleavedRows>>;
  for (int x = left; x < left + count; ++x, results += C * kInterleavedRows) {
    const float* first = interleaved + size_t(across.spans[x].first) * C * kInterleavedRows;
    AcrossRows pixel[C] = {};
    addWeightedTaps(across.weightsOf(x), across.spans[x].count, pixel,
                    [&](ptrdiff_t k, AcrossRows* taps) HWY_ATTR {
                      for (int c = 0; c < C; ++c)
                        taps[c] = hn::Load(kAcrossRows, first + (k * C + c) * kInterleavedRows);
                    });
    if (hasAlpha) divideByAlpha(pixel);
    for (int c = 0; c < C; ++c) hn::Store(pixel[c], kAcrossRows, results + c * kInterleavedRows);
  }
}

void resizeInterleavedRows(const ResizeKernel& kernel, int top, const float* interleaved) {
  constexpr std::array kByChannels = {resizeInterleavedPixels<1>, resizeInterleavedPixels<2>,
                                      resizeInterleavedPixels<3>, resizeInterleavedPixels<4>};
  const ImageShape& shape = kernel.target.shape;
  const int chunkPixels = kChunkSamples / shape.channels;
  HWY_ALIGN float results[kInterleavedRows * kChunkSamples] = {};
  HWY_ALIGN Chunks rows;
  for (int left = 0; left < shape.width; left += chunkPixels) {
    const int pixels = minOf(chunkPixels, shape.width - left);
    kByChannels[shape.channels - 1](kernel, interleaved, left, pixels, results);
    for (int i = 0; i < pixels * shape.channels; i += kLanes) {
      Floats parts[kInterleavedRows];
      hn::LoadInterleaved4(kFloats, results + i * kInterleavedRows, parts[0], parts[1], parts[2], parts[3]);
      for (int r = 0; r < kInterleavedRows; ++r) hn::Store(parts[r], kFloats, rows[r] + i);
    }
    for (int r = 0; r < minOf(kInterleavedRows, shape.height - top); ++r)
      storeSums(rows[r], pixels * shape.channels, kernel.target, top + r, size_t(left) * shape.channels);
  }
}

}  // namespace

void resizeRows(const ResizeKernel& kernel, int begin, int end) {
  const size_t samples = size_t(kernel.source.shape.width) * kernel.source.shape.channels;
  const Buffer interleaved((samples + kLanes) * kInterleavedRows * sizeof(float));
  for (int top = begin; top < end; top += kInterleavedRows) {
    interleaveColumnSums(kernel, top, interleaved.data<float>());
    resizeInterleavedRows(kernel, top, interleaved.data<float>());
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(resizeRows);

void launch(const ResizeKernel& kernel, ThreadPool& threads) {
  if (!tryEnlarging(kernel, threads)) launch(UnorderedResizeKernel{kernel}, threads);
}

void launch(const UnorderedResizeKernel& kernel, ThreadPool& threads) {
  constexpr int kBandRows = 16;  // Whole groups of interleaved rows.
  const int height = kernel.resize.target.shape.height;
  threads.forEach(divideRoundingUp(height, kBandRows), [&](size_t band) {
    const int begin = int(band) * kBandRows;
    HWY_DYNAMIC_DISPATCH(resizeRows)(kernel.resize, begin, minOf(begin + kBandRows, height));
  });
}

}  // namespace warpix
#endif
