#include "kernels/features/sift_detect.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/sift_detect.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef WARPIX_SIFT_DETECT_ONCE
#define WARPIX_SIFT_DETECT_ONCE
namespace warpix {
namespace {

/// Few samples get this far, so one copy serves every instruction set.
HWY_NOINLINE void examineSiftSample(const SiftDetectKernel& kernel, int x, int y, int layer) {
  if (isSiftExtremum(kernel, layer, y * kernel.pitch() + x)) addSiftCandidate(kernel, x, y, layer);
}

}  // namespace
}  // namespace warpix
#endif

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Vectors rule out the samples that one of ten neighbours exceeds.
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
        include(differences(layer + 1, index));
        WARPIX_UNROLL
        for (int i = 0; i < 9; ++i) include(differences(layer, index + (i / 3 - 1) * pitch + i % 3 - 1));
        const auto candidates = hn::And(strong, hn::Or(value == highest, value == lowest));
        if (hn::AllFalse(shorts, candidates)) continue;
        uint64_t bits = 0;
        hn::StoreMaskBits(shorts, candidates, reinterpret_cast<uint8_t*>(&bits));
        for (; bits != 0; bits &= bits - 1) {
          const int column = x + int(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits));
          if (column < right) examineSiftSample(kernel, column, y, layer);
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
