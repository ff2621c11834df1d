#include "kernels/features/orb.hpp"

#include <vector>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/orb.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/features/fast-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

HWY_INLINE Pixels strengthsAt(const uint8_t* pixels, ptrdiff_t pitch) {
  const Pixels threshold = hn::Set(kPixels, kOrbThreshold);
  return mayHoldFastCorner(pixels, pitch, threshold) ? fastStrengths(pixels, pitch, threshold)
                                                     : hn::Zero(kPixels);
}

/// A lane sums a column of the window.
HWY_INLINE OrbTensor tensorAt(const uint8_t* pixel, ptrdiff_t pitch) {
  const hn::CappedTag<int32_t, kOrbWindow + 1> ints;
  const hn::Rebind<uint8_t, decltype(ints)> bytes;
  using Columns = hn::Vec<decltype(ints)>;
  int32_t weights[kOrbWindow + 1];
  for (int i = 0; i <= kOrbWindow; ++i) weights[i] = orbWindowWeight(i);
  Columns xx = hn::Zero(ints);
  Columns xy = xx;
  Columns yy = xx;
  for (int first = 0; first < kOrbWindow; first += int(hn::MaxLanes(ints))) {
    const uint8_t* corner = pixel - (kOrbWindow / 2 + 1) * (pitch + 1) + first;
    Columns rows[kOrbWindow + 2][3];
    WARPIX_UNROLL
    for (int y = 0; y < kOrbWindow + 2; ++y) {
      for (int x = 0; x < 3; ++x) rows[y][x] = hn::PromoteTo(ints, hn::LoadU(bytes, corner + y * pitch + x));
      if (y < 2) continue;
      const Columns weight = hn::LoadU(ints, weights + first) * orbWindowWeight(y - 2);
      addSobelProducts(rows[y - 2], rows[y - 1], rows[y], weight, xx, xy, yy);
    }
  }
  return {hn::GetLane(hn::SumOfLanes(ints, xx)), hn::GetLane(hn::SumOfLanes(ints, xy)),
          hn::GetLane(hn::SumOfLanes(ints, yy))};
}

/// `strengths` is the row's, with those of the rows above and below at `pitch`.
void addPeaksOfRow(const OrbDetectKernel& kernel, int y, const uint8_t* strengths, ptrdiff_t pitch) {
  const ImageView& image = kernel.level.image;
  const int right = image.shape.width - kOrbMargin;
  for (int x = kOrbMargin; x < right; x += kPixelLanes) {
    if (allZero(hn::LoadU(kPixels, strengths + x))) continue;
    Pixels around[9];
    WARPIX_UNROLL
    for (int i = 0; i < 9; ++i)
      around[i] = hn::LoadU(kPixels, strengths + x + (i / 3 - 1) * pitch + i % 3 - 1);
    uint64_t peaks = 0;
    hn::StoreMaskBits(kPixels, orbPeak(around, hn::Set(kPixels, 1)) != hn::Zero(kPixels),
                      reinterpret_cast<uint8_t*>(&peaks));
    for (; peaks != 0; peaks &= peaks - 1) {
      const int column = x + int(hwy::Num0BitsBelowLS1Bit_Nonzero64(peaks));
      if (column >= right) return;
      addOrbCandidate(kernel, column, y, strengths + column, pitch,
                      tensorAt(image.row(y) + column, ptrdiff_t(image.stride)));
    }
  }
}

/// The disc's weights times dx and dy, in rows that are padded to a whole number of vectors.
struct DiscMoments {
  static constexpr int kSide = 2 * kOrbRadius + 1;
  int16_t x[kSide][kSide + 1] = {};
  int16_t y[kSide][kSide + 1] = {};

  constexpr DiscMoments() {
    for (int dy = -kOrbRadius; dy <= kOrbRadius; ++dy) {
      for (int dx = -kOrbRadius; dx <= kOrbRadius; ++dx) {
        x[dy + kOrbRadius][dx + kOrbRadius] = int16_t(dx * orbDiscWeight(dx, dy));
        y[dy + kOrbRadius][dx + kOrbRadius] = int16_t(dy * orbDiscWeight(dx, dy));
      }
    }
  }
};

HWY_INLINE float angleOf(const OrbPatch& patch) {
  static constexpr DiscMoments kDisc;
  const hn::CappedTag<int16_t, DiscMoments::kSide + 1> shorts;
  const hn::Rebind<uint8_t, decltype(shorts)> bytes;
  const hn::Repartition<int32_t, decltype(shorts)> ints;
  hn::Vec<decltype(ints)> sums[4] = {hn::Zero(ints), hn::Zero(ints), hn::Zero(ints), hn::Zero(ints)};
  for (int y = 0; y < DiscMoments::kSide; ++y) {
    const uint8_t* row = patch.centre + (y - kOrbRadius) * patch.pitch - kOrbRadius;
    for (int x = 0; x < DiscMoments::kSide; x += int(hn::MaxLanes(shorts))) {
      const auto pixels = hn::PromoteTo(shorts, hn::LoadU(bytes, row + x));
      sums[0] =
          hn::ReorderWidenMulAccumulate(ints, pixels, hn::LoadU(shorts, kDisc.x[y] + x), sums[0], sums[1]);
      sums[2] =
          hn::ReorderWidenMulAccumulate(ints, pixels, hn::LoadU(shorts, kDisc.y[y] + x), sums[2], sums[3]);
    }
  }
  return orbAngle(hn::GetLane(hn::SumOfLanes(ints, sums[0] + sums[1])),
                  hn::GetLane(hn::SumOfLanes(ints, sums[2] + sums[3])));
}

}  // namespace

void detectOrbRows(const OrbDetectKernel& kernel, int begin, int end) {
  if (begin >= end) return;
  const ImageView& image = kernel.level.image;
  const ptrdiff_t pitch = image.shape.width + kPixelLanes;
  std::vector<uint8_t> strengths((end - begin + 2) * pitch);
  for (int y = begin - 1; y <= end; ++y) {
    uint8_t* row = strengths.data() + (y - begin + 1) * pitch;
    for (int x = kOrbMargin - 1; x <= image.shape.width - kOrbMargin; x += kPixelLanes) {
      hn::StoreU(strengthsAt(image.row(y) + x, ptrdiff_t(image.stride)), kPixels, row + x);
    }
    if (y > begin) addPeaksOfRow(kernel, y - 1, row - pitch, pitch);
  }
}

void describeOrbKeypoint(const OrbDescribeKernel& kernel, size_t index) {
  const OrbPatch patch = orbPatch(kernel, kernel.chosen.sorted[index]);
  const float degrees = angleOf(patch);
  kernel.chosen.keypoints[index] = oriented(kernel.chosen.sorted[index], degrees);
  const SineCosine<float> turn = sinCosDegrees(degrees);
  int columns[2 * kOrbBits];
  int rows[2 * kOrbBits];
  for (int i = 0; i < 2 * kOrbBits; ++i) {
    rotateOrbPoint(patch, turn, kernel.pattern->x[i], kernel.pattern->y[i], columns[i], rows[i]);
  }
  const auto pixel = [&](int point) { return patch.centre[rows[point] * patch.pitch + columns[point]]; };
  for (int byte = 0; byte < kOrbBytes; ++byte) {
    unsigned bits = 0;
    WARPIX_UNROLL
    for (int bit = 0; bit < 8; ++bit)
      bits |= unsigned(pixel(16 * byte + 2 * bit) < pixel(16 * byte + 2 * bit + 1)) << bit;
    kernel.chosen.descriptors[index * kOrbBytes + byte] = uint8_t(bits);
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(detectOrbRows);
HWY_EXPORT(describeOrbKeypoint);

void launch(const OrbDetectKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.level.image.shape;
  threads.forRowBands(shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(detectOrbRows)
    (kernel, maxOf(begin, kOrbMargin), minOf(end, shape.height - kOrbMargin));
  });
}

void launch(const OrbDescribeKernel& kernel, ThreadPool& threads) {
  kernel.chosen.tally->keypoints = kernel.count();
  threads.forEach(kernel.count(), [&](size_t index) {
    HWY_DYNAMIC_DISPATCH(describeOrbKeypoint)(kernel, index);
  });
}

}  // namespace warpix
#endif
