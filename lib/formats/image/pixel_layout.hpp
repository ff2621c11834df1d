// Rearranging the samples of host images between the form that files have and the form that Images have.
#pragma once

#include "core/image.hpp"
#include "io/byte_sink.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

/// Orientations are EXIF's, from 1 to 8.
constexpr int kUpright = 1;

ImageShape uprightShape(ImageShape stored, int orientation);
Image uprightCopy(const Image& stored, int orientation);
/// From the stored pixels to the upright ones.
Matrix3 uprightMatrix(const ImageShape& stored, int orientation);

/// From premultiplied colours to straight ones. The last channel is alpha.
void divideByAlpha(Image& page);

/// Whether an 8-bit image of one channel holds only 0 and 255.
bool holdsOnlyBlackAndWhite(const Image& grey);
/// Packs a row of those from the top bit down, with 1 for samples that equal `one`.
void packBilevelRow(const uint8_t* row, int width, uint8_t one, uint8_t* bits);

/// Grey to RGB, and grey+alpha to RGBA.
Image greyAsColour(const Image& grey);
Image withZeroThirdChannel(const Image& pairs);

/// Moves `count` rows that lie without padding, from the start of row `first` on, to their places.
void spreadRows(Image& image, int first, int count);

/// Fills an image from rows without padding.
void readRows(ByteSource& source, Image& image);

/// Writes `count` rows of `rowBytes` each, in pieces of a size that suits a file. `fill(i, to)` makes row i.
void writeRows(ByteSink& sink, int count, size_t rowBytes, const std::function<void(int, uint8_t*)>& fill);

/// Writes all rows without their padding.
void writeRows(ByteSink& sink, const Image& image);

/// Sample `index` of a row whose samples have up to 32 bits and are packed from the top bit down.
inline uint32_t packedSample(const uint8_t* row, size_t index, int bits) {
  const size_t begin = index * bits;
  const size_t end = begin + bits;
  uint64_t window = 0;
  for (size_t byte = begin / 8; byte * 8 < end; ++byte) window = window << 8 | row[byte];
  return uint32_t(window >> (-end & 7) & ((uint64_t(1) << bits) - 1));
}

/// `value * to / from`, rounded to nearest, for numbers of up to 16 bits.
inline uint32_t scaledLevel(uint32_t value, uint32_t from, uint32_t to) {
  return (value * to + from / 2) / from;
}

}  // namespace warpix
