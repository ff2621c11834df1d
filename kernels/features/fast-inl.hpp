// FAST's circle around a vector of 8-bit pixels, for corners and for ORB.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_FAST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_FAST_INL
#undef WARPIX_FAST_INL
#else
#define WARPIX_FAST_INL
#endif

#include "kernels/common/simd-inl.hpp"
#include "kernels/features/corner_scores.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

constexpr hn::ScalableTag<uint8_t> kPixels;
constexpr int kPixelLanes = int(hn::MaxLanes(kPixels));
using Pixels = hn::Vec<hn::ScalableTag<uint8_t>>;

HWY_INLINE Pixels lesser(Pixels a, Pixels b) { return hn::Min(a, b); }
HWY_INLINE Pixels greater(Pixels a, Pixels b) { return hn::Max(a, b); }
HWY_INLINE Pixels excess(Pixels a, Pixels b) { return hn::SaturatedSub(a, b); }
HWY_INLINE bool allZero(Pixels values) { return hn::AllTrue(kPixels, values == hn::Zero(kPixels)); }

#include "kernels/features/orb_formulas.inl"

HWY_INLINE Pixels circlePixels(const uint8_t* pixels, ptrdiff_t pitch, int index) {
  return hn::LoadU(kPixels, pixels + fastCircleOffset(index, pitch));
}

/// mayBeFastCorner for any of the vector's pixels.
template <int kPairs = 2>
HWY_INLINE bool mayHoldFastCorner(const uint8_t* pixels, ptrdiff_t pitch, Pixels threshold) {
  Pixels bright = hn::Set(kPixels, 255);
  Pixels dark = hn::Zero(kPixels);
  WARPIX_UNROLL
  for (int i = 0; i < 8; i += 8 / kPairs) {
    const Pixels one = circlePixels(pixels, pitch, i);
    const Pixels opposite = circlePixels(pixels, pitch, i + 8);
    bright = lesser(bright, greater(one, opposite));
    dark = greater(dark, lesser(one, opposite));
  }
  const Pixels centre = hn::LoadU(kPixels, pixels);
  return !allZero(excess(greater(excess(bright, centre), excess(centre, dark)), threshold));
}

/// Not 0 for the vector's FAST corners: see orbStrength.
HWY_INLINE Pixels fastStrengths(const uint8_t* pixels, ptrdiff_t pitch, Pixels threshold) {
  Pixels circle[16];
  WARPIX_UNROLL
  for (int i = 0; i < 16; ++i) circle[i] = circlePixels(pixels, pitch, i);
  return orbStrength(hn::LoadU(kPixels, pixels), circle, threshold);
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
