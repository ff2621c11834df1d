// From a JPEG's decoded planes to upright pixels, by libjpeg's integer rules.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

/// The pixels that are made together, from a column that is a multiple of this.
constexpr int kPlaneRun = 8;

/// Grey, or Y, Cb and Cr. Rows of planes start at multiples of kPlaneRun.
struct PlanePicture {
  const uint8_t* planes[3];
  uint32_t lumaStride;
  uint32_t chromaStride;
  /// As stored.
  int width;
  int height;
  int chromaWidth;
  int chromaHeight;
  /// The logarithms of the luma samples to a chroma sample.
  int chromaShiftX;
  int chromaShiftY;
  /// Whether chroma is enlarged by libjpeg's "fancy upsampling" rather than repeated. No shift is then
  /// over 1.
  bool fancy;
  /// As in EXIF, from 1 to 8.
  int orientation;
  ImageView target;
};

template <int kCount>
WARPIX_HD void loadPlaneSamples(const uint8_t* from, int* samples) {
  const auto word = *reinterpret_cast<const std::conditional_t<kCount == 8, uint64_t, uint32_t>*>(from);
  WARPIX_UNROLL
  for (int i = 0; i < kCount; ++i) samples[i] = int(word >> 8 * i & 255);
}

/// Fancy upsampling takes three parts of the nearer sample to one of the further on each halved axis, and
/// rounds ties up and down in turn.
WARPIX_HD void upsampleChroma(const PlanePicture& picture, const uint8_t* plane, int x, int y, int* run) {
  const int row = y >> picture.chromaShiftY;
  const uint8_t* nearer = plane + size_t(row) * picture.chromaStride;
  const int furtherRow = clampTo(row + picture.chromaShiftY * ((y & 1) * 2 - 1), 0, picture.chromaHeight - 1);
  const uint8_t* further = plane + size_t(furtherRow) * picture.chromaStride;
  if (picture.chromaShiftX == 0) {
    loadPlaneSamples<kPlaneRun>(nearer + x, run);
    if (!picture.fancy) return;
    WARPIX_UNROLL
    for (int i = 0; i < kPlaneRun; ++i) run[i] = (3 * run[i] + further[x + i] + 1 + (y & 1)) >> 2;
    return;
  }
  if (!picture.fancy) {
    WARPIX_UNROLL
    for (int i = 0; i < kPlaneRun; ++i) run[i] = nearer[(x + i) >> picture.chromaShiftX];
    return;
  }
  const int first = x / 2;
  const int last = picture.chromaWidth - 1;
  const auto columnAt = [&](int i) { return 3 * nearer[i] + further[i]; };
  int near[4];
  int far[4];
  loadPlaneSamples<4>(nearer + first, near);
  loadPlaneSamples<4>(further + first, far);
  int columns[6];
  columns[0] = columnAt(maxOf(first - 1, 0));
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) columns[i + 1] = first + i <= last ? 3 * near[i] + far[i] : columns[i];
  columns[5] = columnAt(minOf(first + 4, last));
  const int leftBias = picture.chromaShiftY == 0 ? 4 : 8;
  const int rightBias = picture.chromaShiftY == 0 ? 8 : 7;
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) {
    run[2 * i] = (3 * columns[i + 1] + columns[i] + leftBias) >> 4;
    run[2 * i + 1] = (3 * columns[i + 1] + columns[i + 2] + rightBias) >> 4;
  }
}

template <int kChannels>
WARPIX_HD void storeUpright(const PlanePicture& picture, int x, int y, const int* samples) {
  const int turn = picture.orientation;
  if (turn == 3 || turn == 4 || turn == 6 || turn == 7) y = picture.height - 1 - y;
  if (turn == 1 || turn == 4) {
    WARPIX_UNROLL
    for (int word = 0; word < kChannels; ++word) {
      uint32_t halves[2] = {};
      WARPIX_UNROLL
      for (int i = 0; i < 8; ++i) halves[i / 4] += uint32_t(samples[8 * word + i]) << i % 4 * 8;
      // The last word of a row may end in its padding.
      const int at = x / kPlaneRun * kChannels + word;
      if (8 * at < picture.width * kChannels)
        picture.target.row<uint64_t>(y)[at] = uint64_t(halves[1]) << 32 | halves[0];
    }
    return;
  }
  const bool mirrored = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const int column = mirrored ? picture.width - 1 - x : x;
  uint8_t* first = picture.target.row(turn >= 5 ? column : y) + (turn >= 5 ? y : column) * kChannels;
  const ptrdiff_t step = (turn >= 5 ? ptrdiff_t(picture.target.stride) : kChannels) * (mirrored ? -1 : 1);
  WARPIX_UNROLL
  for (int i = 0; i < kPlaneRun; ++i) {
    WARPIX_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      if (x + i < picture.width) first[i * step + c] = uint8_t(samples[i * kChannels + c]);
    }
  }
}

/// Writes the run that starts at the stored pixel (x, y).
WARPIX_HD void convertPlaneRun(const PlanePicture& picture, int x, int y) {
  int luma[kPlaneRun];
  loadPlaneSamples<kPlaneRun>(picture.planes[0] + size_t(y) * picture.lumaStride + x, luma);
  if (picture.target.shape.channels == 1) return storeUpright<1>(picture, x, y, luma);
  int blue[kPlaneRun];
  int red[kPlaneRun];
  upsampleChroma(picture, picture.planes[1], x, y, blue);
  upsampleChroma(picture, picture.planes[2], x, y, red);
  int samples[3 * kPlaneRun];
  WARPIX_UNROLL
  for (int i = 0; i < kPlaneRun; ++i) {
    // JFIF's factors, in 16 fractional bits.
    const auto level = [&](int ofBlue, int ofRed) {
      const int offset = ofBlue * blue[i] + ofRed * red[i] + (32768 - 128 * (ofBlue + ofRed));
      return minOf(maxOf(luma[i] + (offset >> 16), 0), 255);
    };
    samples[3 * i] = level(0, 91881);
    samples[3 * i + 1] = level(-22554, -46802);
    samples[3 * i + 2] = level(116130, 0);
  }
  storeUpright<3>(picture, x, y, samples);
}

}  // namespace warpix
