// FAST on 8-bit pixels. A vector holds four times as many bytes as floats, and only the few vectors that hold
// a corner are scored and suppressed.
#include <algorithm>
#include <bit>

#include "kernels/features/corner_search.hpp"
#include "kernels/filters/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/corner_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/features/fast-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<int16_t> kSums;
constexpr int kSumLanes = kPixelLanes / 2;
using Sums = hn::Vec<hn::ScalableTag<int16_t>>;

HWY_INLINE Sums widenedAt(const uint8_t* bytes) {
  return hn::PromoteTo(kSums, hn::LoadU(hn::Half<decltype(kPixels)>(), bytes));
}

/// What fastScore gives for those of half a vector of pixels that are corners.
HWY_INLINE Sums fastSums(const uint8_t* pixels, ptrdiff_t pitch, int16_t threshold) {
  const Sums high = widenedAt(pixels) + threshold;
  const Sums low = widenedAt(pixels) - threshold;
  Sums raised = hn::Zero(kSums);
  Sums lowered = hn::Zero(kSums);
  WARPIX_UNROLL
  for (int i = 0; i < 16; ++i) {
    const Sums value = widenedAt(pixels + fastCircleOffset(i, pitch));
    raised = raised + hn::Max(value, high);
    lowered = lowered + hn::Min(value, low);
  }
  return hn::Max(raised - (high << 4), (low << 4) - lowered);
}

/// Works down a tile, with the last three lines of scores.
class ByteSearch {
 public:
  ByteSearch(const CornerSearchKernel& kernel, const PlaneTile& tile) : kernel_(kernel), tile_(tile) {}

  void run() {
    for (int y = tile_.top - 1; y <= tile_.bottom; ++y) {
      scoreLine(y);
      if (y > tile_.top) listLine(y - 1);
    }
    // The strongest pixel of an image survives suppression.
    addCorners(kernel_, keys_,
               keys_.empty() ? 0 : cornerScoreBits(*std::max_element(keys_.begin(), keys_.end())));
  }

 private:
  static constexpr int kMostVectors = PlaneTile::kMaxWidth / kPixelLanes + 1;

  /// The tile's columns and one more on either side.
  struct Line {
    int16_t storage[(kMostVectors + 2) * kPixelLanes] = {};
    /// Where in the tile the vectors of scores start that are not all 0.
    int starts[2 * kMostVectors];
    int count = 0;

    int16_t* scores() { return storage + kPixelLanes; }
  };

  Line& lineAt(int y) { return lines_[(y + 3) % 3]; }

  void scoreLine(int y) {
    Line& line = lineAt(y);
    for (int i = 0; i < line.count; ++i) hn::StoreU(hn::Zero(kSums), kSums, line.scores() + line.starts[i]);
    line.count = 0;
    const ImageView image = kernel_.image;
    if (y < kFastRadius || y >= image.shape.height - kFastRadius) return;
    const int begin = maxOf(kFastRadius - tile_.left, -1);
    const int end = minOf(image.shape.width - kFastRadius - tile_.left, tile_.width + 1);
    const uint8_t* pixels = image.row(y) + tile_.left;
    const auto pitch = ptrdiff_t(image.stride);
    const Pixels threshold = hn::Set(kPixels, uint8_t(kernel_.fastThreshold));
    // The tests run from cheapest to costliest. Each lists what passes, because branches would often be
    // mispredicted.
    int starts[kMostVectors];
    int possible = 0;
    for (int x = begin; x < end; x += kPixelLanes) {
      __builtin_prefetch(pixels + x + (kFastRadius + 2) * pitch);
      starts[possible] = x;
      possible += int(mayHoldFastCorner<2>(pixels + x, pitch, threshold));
    }
    int likely = 0;
    for (int i = 0; i < possible; ++i) {
      starts[likely] = starts[i];
      likely += int(mayHoldFastCorner<8>(pixels + starts[i], pitch, threshold));
    }
    uint8_t strengths[2 * kMostVectors][kSumLanes];
    const hn::Half<decltype(kPixels)> half;
    int count = 0;
    for (int i = 0; i < likely; ++i) {
      const Pixels both = fastStrengths(pixels + starts[i], pitch, threshold);
      WARPIX_UNROLL
      for (int part = 0; part < 2; ++part) {
        const auto strength = part == 0 ? hn::LowerHalf(half, both) : hn::UpperHalf(half, both);
        hn::StoreU(strength, half, strengths[count]);
        line.starts[count] = starts[i] + part * kSumLanes;
        count += int(!hn::AllTrue(half, strength == hn::Zero(half)));
      }
    }
    for (int i = 0; i < count; ++i) {
      const Sums sums = fastSums(pixels + line.starts[i], pitch, int16_t(kernel_.fastThreshold));
      hn::StoreU(hn::IfThenElseZero(widenedAt(strengths[i]) > 0, sums), kSums,
                 line.scores() + line.starts[i]);
    }
    line.count = count;
    std::fill_n(line.scores() + end, kPixelLanes, 0);
  }

  void listLine(int y) {
    Line& line = lineAt(y);
    const int16_t* scores = line.scores();
    if (kernel_.scores.data != nullptr)
      std::copy_n(scores, tile_.width, kernel_.scores.row<float>(y) + tile_.left);
    const int16_t* above = lineAt(y - 1).scores();
    const int16_t* below = lineAt(y + 1).scores();
    for (int i = 0; i < line.count; ++i) {
      const int first = line.starts[i];
      for (uint64_t listed = listedAt(above, scores, below, first); listed != 0; listed &= listed - 1) {
        const int x = first + std::countr_zero(listed);
        if (x >= 0 && x < tile_.width)
          keys_.push_back(cornerKey(scores[x], tile_.left + x, y, kernel_.image.shape.width));
      }
    }
  }

  /// A bit for each of the scores from `x` on that is positive, and with suppression passes isLocalPeak.
  HWY_INLINE uint64_t listedAt(const int16_t* above, const int16_t* scores, const int16_t* below,
                               int x) const {
    const auto at = [&](const int16_t* line, int dx) HWY_ATTR { return hn::LoadU(kSums, line + x + dx); };
    Sums bar = hn::Zero(kSums);
    if (kernel_.suppress) {
      const Sums earlier =
          hn::Max(hn::Max(at(above, -1), at(above, 0)), hn::Max(at(above, 1), at(scores, -1)));
      const Sums later = hn::Max(hn::Max(at(below, -1), at(below, 0)), hn::Max(at(below, 1), at(scores, 1)));
      bar = hn::Max(earlier, later - hn::Set(kSums, 1));
    }
    uint64_t bits = 0;
    hn::StoreMaskBits(kSums, at(scores, 0) > bar, reinterpret_cast<uint8_t*>(&bits));
    return bits;
  }

  const CornerSearchKernel& kernel_;
  PlaneTile tile_;
  Line lines_[3];
  std::vector<CornerKey> keys_;
};

}  // namespace

void searchByteTile(const CornerSearchKernel& kernel, const PlaneTile& tile) {
  ByteSearch(kernel, tile).run();
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(searchByteTile);

bool trySearchingBytes(const CornerSearchKernel& kernel, ThreadPool& threads) {
  const bool wholeThreshold = kernel.fastThreshold == std::floor(clampTo(kernel.fastThreshold, 0.0F, 255.0F));
  if (kernel.method != CornerMethod::Fast || kernel.image.shape.type != SampleType::U8 || kernel.scale != 1 ||
      !wholeThreshold || kernel.region.data != nullptr)
    return false;
  forEachPlaneTile(threads, kernel.image.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(searchByteTile)(kernel, tile);
  });
  return true;
}

}  // namespace warpix
#endif
