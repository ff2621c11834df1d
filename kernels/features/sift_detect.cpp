#include "kernels/features/sift_detect.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/sift_detect.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The compiler vectorises the loops over columns.
SiftSquare squareAboveTopLayer(const SiftDetectKernel& kernel, const SiftSample& sample) {
  constexpr int kColumns = kSiftLastWindow + 1;
  const ImageShape& shape = kernel.octave.image.shape;
  const int left = sample.x - kSiftLastWindow / 2;
  float window[kSiftLastWindow * kColumns];
  for (int y = 0; y < kSiftLastWindow; ++y) {
    const uint16_t* row =
        kernel.gaussians[kSiftGaussians - 1] + siftWindowIndex(sample.y, y, shape.height) * kernel.pitch();
    if (left >= 0 && left + kColumns <= shape.width) {
      for (int x = 0; x < kColumns; ++x) window[y * kColumns + x] = row[left + x];
    } else {
      for (int x = 0; x < kColumns; ++x)
        window[y * kColumns + x] = row[siftWindowIndex(sample.x, x, shape.width)];
    }
  }
  SiftSquare square;
  for (int y = 0; y < 3; ++y) {
    const float* centre = window + (kSiftLastRadius + y) * kColumns;
    float columns[kColumns];
    WARPIX_NO_UNROLL
    for (int x = 0; x < kColumns; ++x)
      columns[x] = blurredAt<kSiftLastRadius, kColumns>(kernel.lastWeights, centre + x);
    for (int x = 0; x < 3; ++x)
      square.values[3 * y + x] = lastSiftDifference(kernel, columns, x, int(centre[kSiftLastRadius + x]));
  }
  return square;
}

HWY_NOINLINE void examineSiftSample(const SiftDetectKernel& kernel, SiftSample sample) {
  for (bool goesOn = mayBeSiftExtremum(kernel, sample); goesOn;) {
    goesOn = stepSiftSample(kernel, sample,
                            sample.layer == kSiftLayers ? squareAboveTopLayer(kernel, sample)
                                                        : siftSquare(kernel, sample, sample.layer + 1));
  }
}

/// Vectors rule out the samples that one of nine or ten neighbours exceeds.
void detectSiftRows(const SiftDetectKernel& kernel, int begin, int end) {
  const hn::ScalableTag<uint16_t> samples;
  const hn::RebindToSigned<decltype(samples)> shorts;
  constexpr int kStep = int(hn::MaxLanes(shorts));
  const ptrdiff_t pitch = kernel.pitch();
  const int right = kernel.octave.image.shape.width - kSiftMargin;
  const auto threshold = hn::Set(shorts, int16_t(kernel.sampleThreshold()));
  // Neighbouring Gaussians differ by under a fifth of white, so a difference fits 16 signed bits.
  const auto differences = [&](int layer, ptrdiff_t index) HWY_ATTR {
    return hn::BitCast(shorts, hn::LoadU(samples, kernel.gaussians[layer + 1] + index) -
                                   hn::LoadU(samples, kernel.gaussians[layer] + index));
  };
  for (int y = begin; y < end; ++y) {
    for (int layer = 1; layer <= kSiftLayers; ++layer) {
      for (int x = kSiftMargin; x < right; x += kStep) {
        const ptrdiff_t index = y * pitch + x;
        const auto value = differences(layer, index);
        const auto strong = hn::Abs(value) > threshold;
        if (hn::AllFalse(shorts, strong)) continue;
        auto highest = differences(layer - 1, index);
        auto lowest = highest;
        const auto include = [&](auto other) HWY_ATTR {
          highest = hn::Max(highest, other);
          lowest = hn::Min(lowest, other);
        };
        if (layer < kSiftLayers) include(differences(layer + 1, index));
        WARPIX_UNROLL
        for (int i = 0; i < 9; ++i) include(differences(layer, index + (i / 3 - 1) * pitch + i % 3 - 1));
        const auto candidates = hn::And(strong, hn::Or(value == highest, value == lowest));
        if (hn::AllFalse(shorts, candidates)) continue;
        uint64_t bits = 0;
        hn::StoreMaskBits(shorts, candidates, reinterpret_cast<uint8_t*>(&bits));
        for (; bits != 0; bits &= bits - 1) {
          const int column = x + int(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits));
          if (column < right) examineSiftSample(kernel, {column, y, layer, 0});
        }
      }
    }
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(detectSiftRows);

void launch(const SiftDetectKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.octave.image.shape;
  threads.forRowBands(shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(detectSiftRows)
    (kernel, maxOf(begin, kSiftMargin), minOf(end, shape.height - kSiftMargin));
  });
}

}  // namespace warpix
#endif
