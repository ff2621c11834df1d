// From pixels to the DCT coefficients of a JPEG block. Every rounding is the one that libjpeg makes.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

constexpr int kJpegSide = 8;
constexpr int kJpegCoefficients = kJpegSide * kJpegSide;

/// JFIF's Y, Cb or Cr, for component 0, 1 or 2, with 16 fractional bits.
struct JpegColourWeights {
  int red, green, blue, offset;

  WARPIX_HD static JpegColourWeights of(int component) {
    constexpr int kHalf = 1 << 15;
    constexpr int kChromaOffset = (128 << 16) + kHalf - 1;  // A whole half would round pure blue to 256.
    if (component == 0) return {19595, 38470, 7471, kHalf};
    if (component == 1) return {-11059, -21709, kHalf, kChromaOffset};
    return {kHalf, -27439, -5329, kChromaOffset};
  }
};

/// One component of 8 pixels, from an `x` that is a multiple of 8. The last row and column repeat for ever.
WARPIX_HD void loadJpegSamples(const ImageView& image, const JpegColourWeights& weights, int x, int y,
                               int* samples) {
  const ImageShape& shape = image.shape;
  const int first = minOf(x, (shape.width - 1) & -kJpegSide);
  const uint64_t* from = image.row<uint64_t>(minOf(y, shape.height - 1)) + first / kJpegSide * shape.channels;
  if (shape.channels == 1) {
    const uint64_t word = from[0];
    WARPIX_UNROLL
    for (int i = 0; i < kJpegSide; ++i) samples[i] = int(word >> 8 * i & 255);
  } else {
    const uint64_t words[3] = {from[0], from[1], from[2]};
    const auto byte = [&](int i) { return int(words[i / 8] >> (i % 8 * 8) & 255); };
    WARPIX_UNROLL
    for (int i = 0; i < kJpegSide; ++i) {
      samples[i] = (weights.red * byte(3 * i) + weights.green * byte(3 * i + 1) +
                    weights.blue * byte(3 * i + 2) + weights.offset) >>
                   16;
    }
  }
  if (x + kJpegSide <= shape.width) return;
  WARPIX_UNROLL
  for (int i = 1; i < kJpegSide; ++i) samples[i] = first + i < shape.width ? samples[i] : samples[i - 1];
  WARPIX_UNROLL
  for (int i = 0; i < kJpegSide; ++i) samples[i] = first == x ? samples[i] : samples[kJpegSide - 1];
}

/// The same from a plane of half the width and height. Columns repeat before the halving, and rows after it.
WARPIX_HD void loadHalvedJpegSamples(const ImageView& image, const JpegColourWeights& weights, int x, int y,
                                     int* samples) {
  const int top = 2 * minOf(y, (image.shape.height - 1) / 2);
  // Ties round down and up in turn.
  int sums[kJpegSide] = {1, 2, 1, 2, 1, 2, 1, 2};
  WARPIX_NO_UNROLL
  for (int row = top; row < top + 2; ++row) {
    int full[2 * kJpegSide];
    loadJpegSamples(image, weights, 2 * x, row, full);
    loadJpegSamples(image, weights, 2 * x + kJpegSide, row, full + kJpegSide);
    WARPIX_UNROLL
    for (int i = 0; i < kJpegSide; ++i) sums[i] += full[2 * i] + full[2 * i + 1];
  }
  WARPIX_UNROLL
  for (int i = 0; i < kJpegSide; ++i) samples[i] = sums[i] >> 2;
}

/// Rows keep two fractional bits, which columns drop. The coefficients end up 8 times their true size.
constexpr int kJpegRowShift = 11;
constexpr int kJpegColumnShift = 15;

/// The 8-point DCT of Loeffler, Ligtenberg and Moschytz with 13-bit factors, multiplied out. That is why
/// weights which stand for one cosine differ in their last digit.
WARPIX_HD void jpegDct(const int* in, int shift, int16_t* out, int step) {
  const auto store = [&](int k, int value) {
    out[k * step] = int16_t((value + (1 << (shift - 1))) >> shift);
  };
  int even[4];
  int odd[4];
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) {
    even[i] = in[i] + in[7 - i];
    odd[i] = in[i] - in[7 - i];
  }
  store(0, 8192 * (even[0] + even[1] + even[2] + even[3]));
  store(4, 8192 * (even[0] - even[1] - even[2] + even[3]));
  store(2, 10703 * (even[0] - even[3]) + 4433 * (even[1] - even[2]));
  store(6, 4433 * (even[0] - even[3]) - 10704 * (even[1] - even[2]));
  store(1, 11363 * odd[0] + 9633 * odd[1] + 6437 * odd[2] + 2260 * odd[3]);
  store(3, 9633 * odd[0] - 2259 * odd[1] - 11362 * odd[2] - 6436 * odd[3]);
  store(5, 6437 * odd[0] - 11362 * odd[1] + 2261 * odd[2] + 9633 * odd[3]);
  store(7, 2260 * odd[0] - 6436 * odd[1] + 9633 * odd[2] - 11363 * odd[3]);
}

/// The coefficients, in row order and kStep apart, of the block at (x, y) in its component's plane.
template <int kStep>
WARPIX_HD void transformJpegBlock(const ImageView& image, int component, bool halved, int x, int y,
                                  int16_t* coefficients) {
  const JpegColourWeights weights = JpegColourWeights::of(component);
  int line[kJpegSide];
  WARPIX_NO_UNROLL
  for (int row = 0; row < kJpegSide; ++row) {
    if (halved) {
      loadHalvedJpegSamples(image, weights, x, y + row, line);
    } else {
      loadJpegSamples(image, weights, x, y + row, line);
    }
    WARPIX_UNROLL
    for (int& sample : line) sample -= 128;
    jpegDct(line, kJpegRowShift, coefficients + row * kJpegSide * kStep, kStep);
  }
  WARPIX_NO_UNROLL
  for (int column = 0; column < kJpegSide; ++column) {
    WARPIX_UNROLL
    for (int i = 0; i < kJpegSide; ++i) line[i] = coefficients[(i * kJpegSide + column) * kStep];
    jpegDct(line, kJpegColumnShift, coefficients + column * kStep, kJpegSide * kStep);
  }
}

}  // namespace warpix
