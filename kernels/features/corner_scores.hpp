// Corner responses: Harris, Shi-Tomasi and FAST.
#pragma once

#include <limits>

#include "kernels/common/portable.hpp"

namespace warpix {

/// Sums of the products of a window's derivatives.
struct StructureTensor {
  float xx;
  float xy;
  float yy;
};

/// Harris and Stephens (1988), with k = 0.04.
WARPIX_HD float harrisResponse(const StructureTensor& sums) {
  const float trace = sums.xx + sums.yy;
  return (sums.xx * sums.yy - sums.xy * sums.xy) - 0.04F * (trace * trace);
}

/// The smaller eigenvalue (Shi and Tomasi, 1994), or NaN in a flat window. Dividing the determinant by the
/// larger one gives a straight edge exactly 0, where subtracting the root would leave rounding noise.
WARPIX_HD float shiTomasiResponse(const StructureTensor& sums) {
  const float halfDifference = 0.5F * (sums.xx - sums.yy);
  const float larger =
      0.5F * (sums.xx + sums.yy) + std::sqrt(halfDifference * halfDifference + sums.xy * sums.xy);
  return (sums.xx * sums.yy - sums.xy * sums.xy) / larger;
}

/// FAST reads this far from a pixel.
constexpr int kFastRadius = 3;

/// Where pixel `index` of FAST's circle of 16 lies, clockwise from the top, in rows of `pitch` samples.
WARPIX_HD constexpr ptrdiff_t fastCircleOffset(int index, ptrdiff_t pitch) {
  const int along = index % 4;
  const int across = along < 2 ? 3 : 4 - along;
  if (index < 4) return along - across * pitch;
  if (index < 8) return across + along * pitch;
  if (index < 12) return across * pitch - along;
  return -across - along * pitch;
}

/// Whether 9 adjacent bits are set in a ring of 16.
WARPIX_HD constexpr bool hasArcOfNine(uint32_t ring) {
  const uint32_t twice = ring | ring << 16;
  uint32_t runs = twice & twice >> 1;
  runs &= runs >> 2;
  runs &= runs >> 4;
  return (runs & twice >> 8) != 0;
}

/// FAST's early rejection, false only where fastScore is 0: any arc of 9 holds one of each two opposite
/// pixels. It tries `kPairs` such pairs, of 8.
template <int kPairs = 2, class Sample, class Number>
WARPIX_HD bool mayBeFastCorner(const Sample* centre, ptrdiff_t pitch, Number threshold) {
  Number brightest = std::numeric_limits<Number>::max();
  Number darkest = std::numeric_limits<Number>::lowest();
  WARPIX_UNROLL
  for (int i = 0; i < 8; i += 8 / kPairs) {
    const Number one = centre[fastCircleOffset(i, pitch)];
    const Number opposite = centre[fastCircleOffset(i + 8, pitch)];
    brightest = minOf(brightest, maxOf(one, opposite));
    darkest = maxOf(darkest, minOf(one, opposite));
  }
  return (brightest > Number(*centre) + threshold) | (darkest < Number(*centre) - threshold);
}

/// FAST-9 (Rosten and Drummond, 2006). It is 0 unless 9 adjacent pixels of the circle are all brighter or all
/// darker than the centre by more than `threshold`. Then it sums by how much they pass it, over all the
/// circle's brighter pixels or all its darker ones, whichever gives more. `Number` is int or float.
template <class Sample, class Number>
WARPIX_HD Number fastScore(const Sample* centre, ptrdiff_t pitch, Number threshold) {
  const Number high = Number(*centre) + threshold;
  const Number low = Number(*centre) - threshold;
  Number brighterSum = 0;
  Number darkerSum = 0;
  uint32_t brighter = 0;
  uint32_t darker = 0;
  WARPIX_UNROLL
  for (int i = 0; i < 16; ++i) {
    const Number value = centre[fastCircleOffset(i, pitch)];
    brighterSum += maxOf(high, value) - high;
    darkerSum += low - minOf(low, value);
    brighter |= value > high ? 1U << i : 0U;
    darker |= value < low ? 1U << i : 0U;
  }
  const Number larger = maxOf(brighterSum, darkerSum);
  return hasArcOfNine(brighter) | hasArcOfNine(darker) ? larger : Number(0);
}

}  // namespace warpix
