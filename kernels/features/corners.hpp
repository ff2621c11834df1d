// The kernels that find corners and drop all but the strongest.
#pragma once

#include <cfloat>

#include "kernels/features/corner_scores.hpp"
#include "kernels/filters/derivatives.hpp"

namespace warpix {

enum class CornerMethod : uint8_t { Harris, ShiTomasi, Fast };

/// A corner as a sort key: its positive score in the high half, and the complement of its index in row order
/// in the low half. A larger key is stronger, or equal and earlier. 0 is no corner. An image has fewer than
/// 2^32 pixels.
using CornerKey = uint64_t;

WARPIX_HD CornerKey cornerKey(float score, int x, int y, int width) {
  return CornerKey(bitCast<uint32_t>(score)) << 32 | ~(uint32_t(y) * uint32_t(width) + uint32_t(x));
}
WARPIX_HD uint32_t cornerScoreBits(CornerKey key) { return uint32_t(key >> 32); }
WARPIX_HD int cornerX(CornerKey key, int width) { return int(~uint32_t(key) % uint32_t(width)); }
WARPIX_HD int cornerY(CornerKey key, int width) { return int(~uint32_t(key) / uint32_t(width)); }

/// What the kernels count. It starts as zeros.
struct CornerTally {
  static constexpr int kBins = 1024;

  uint32_t found;
  uint32_t chosen;
  /// Of the highest score inside the region. Positive floats are ordered as their bits are.
  uint32_t strongestBits;
  /// Working memory of StrongestCornersKernel.
  uint32_t histogram[kBins];

  /// The bits of the lowest score that counts.
  WARPIX_HD uint32_t weakestBits(float quality) const {
    return maxOf(bitCast<uint32_t>(quality * bitCast<float>(strongestBits)), 1U);
  }
};

/// Scores every pixel, and lists in any order those in the region whose score is positive.
struct CornerSearchKernel {
  static constexpr const char* kName = "corner search";
  /// Whether a pixel is a corner depends on pixels up to this far away: FAST's circle around a neighbour.
  static constexpr int kHalo = kFastRadius + 1;

  /// One channel. Harris and Shi-Tomasi reflect it about its outermost pixels.
  ImageView image;
  /// If it has data: f32 of the image's size, which is 0 outside the region.
  ImageView region;
  CornerMethod method;
  /// In the image's units.
  float fastThreshold;
  /// Turns a response in the image's units into a score.
  float scale;
  /// Non-maximum suppression: leaves out a pixel that one of its 8 neighbours outranks.
  bool suppress;
  /// If it has data: f32 of the image's size, which gets every score.
  ImageView scores;
  CornerKey* keys;
  CornerTally* tally;

  WARPIX_HD bool inRegion(int x, int y) const {
    return region.data == nullptr || region.row<float>(y)[x] != 0;
  }
  /// How far from the image's edge a pixel must be in order to have a score.
  WARPIX_HD int margin() const { return method == CornerMethod::Fast ? kFastRadius : 0; }
};

/// Sets to 0 the key of each corner of at least `quality` that any pixel within `radius` outranks.
struct WideSuppressionKernel {
  static constexpr const char* kName = "corner suppression";

  ImageView scores;
  int radius;
  float quality;
  CornerKey* keys;
  const CornerTally* tally;
};

/// Lists in any order corners of at least `quality`: the `limit` strongest, and perhaps some more.
struct StrongestCornersKernel {
  static constexpr const char* kName = "strongest corners";

  const CornerKey* keys;
  float quality;
  uint32_t limit;
  CornerKey* chosen;
  CornerTally* tally;
};

void launch(const CornerSearchKernel& kernel, ThreadPool& threads);
void launch(const CornerSearchKernel& kernel, CudaStream stream);
void launch(const WideSuppressionKernel& kernel, ThreadPool& threads);
void launch(const WideSuppressionKernel& kernel, CudaStream stream);
void launch(const StrongestCornersKernel& kernel, ThreadPool& threads);
void launch(const StrongestCornersKernel& kernel, CudaStream stream);

struct SobelPair {
  float dx;
  float dy;
};

/// The 3x3 Sobel derivatives of the pixel at `centre`, in rows of `pitch` samples.
template <class Sample>
WARPIX_HD SobelPair sobelPairAt(const Sample* centre, ptrdiff_t pitch) {
  constexpr SobelTaps kTaps = {1, {2, 1}, {0, 1}};
  float derived[3];
  float smoothed[3];
  WARPIX_UNROLL
  for (int i = 0; i < 3; ++i) {
    const Sample* row = centre + (i - 1) * pitch;
    const float line[3] = {float(row[-1]), float(row[0]), float(row[1])};
    derived[i] = derivedAlong<1>(kTaps, line);
    smoothed[i] = smoothedAlong<1>(kTaps, line);
  }
  return {smoothedAlong<1>(kTaps, derived), derivedAlong<1>(kTaps, smoothed)};
}

WARPIX_HD StructureTensor productsOf(SobelPair pair) {
  return {pair.dx * pair.dx, pair.dx * pair.dy, pair.dy * pair.dy};
}

/// A window is summed along y first, then along x. The outer terms go first, so mirror images tie exactly.
WARPIX_HD StructureTensor sumOfThree(const StructureTensor& before, const StructureTensor& middle,
                                     const StructureTensor& after) {
  return {(before.xx + after.xx) + middle.xx, (before.xy + after.xy) + middle.xy,
          (before.yy + after.yy) + middle.yy};
}

/// What is negative or not finite scores 0.
WARPIX_HD float scoreOfResponse(float response, float scale) {
  const float score = response * scale;
  return (score > 0) & (score <= FLT_MAX) ? score : 0.0F;
}

template <CornerMethod kMethod>
WARPIX_HD float scoreOfWindow(const StructureTensor& sums, float scale) {
  return scoreOfResponse(kMethod == CornerMethod::Harris ? harrisResponse(sums) : shiTomasiResponse(sums),
                         scale);
}

/// Whether the score at `centre` is positive and none of its 8 neighbours outranks it.
WARPIX_HD bool isLocalPeak(const float* above, const float* centre, const float* below) {
  // Scores are never negative, so their bits compare as they do, and integer maxima are cheaper.
  const auto bits = [](float score) { return bitCast<int32_t>(score); };
  const int32_t earlier =
      maxOf(maxOf(bits(above[-1]), bits(above[0])), maxOf(bits(above[1]), bits(centre[-1])));
  const int32_t later = maxOf(maxOf(bits(below[-1]), bits(below[0])), maxOf(bits(below[1]), bits(centre[1])));
  return (bits(*centre) > earlier) & (bits(*centre) >= later);
}

/// Whether a pixel within `reach` outranks a corner. It looks at every `step`th column from `first` on.
WARPIX_HD bool isOutranked(const ImageView& scores, CornerKey key, int reach, int first, int step) {
  const int width = scores.shape.width;
  const int centreX = cornerX(key, width);
  const int centreY = cornerY(key, width);
  const int right = minOf(centreX + reach, width - 1);
  for (int y = maxOf(centreY - reach, 0); y <= minOf(centreY + reach, scores.shape.height - 1); ++y) {
    for (int x = maxOf(centreX - reach, 0) + first; x <= right; x += step) {
      if (cornerKey(scores.row<float>(y)[x], x, y, width) > key) return true;
    }
  }
  return false;
}

/// Searching windows of doubling reach, from 1, drops most corners early: the work grows with the logarithm
/// of the radius, not its square.
WARPIX_HD int nextReach(int reach, int radius) { return minOf(2 * reach, radius); }

}  // namespace warpix
