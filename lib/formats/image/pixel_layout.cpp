#include "formats/image/pixel_layout.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace warpix {
namespace {

bool swapsAxes(int orientation) { return orientation >= 5; }
/// Whether upright pixels start from that side of the stored ones.
bool startsAtRight(int orientation) { return orientation == 2 || orientation == 3 || orientation >= 7; }
bool startsAtBottom(int orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

/// Pixel (x, y) of `to` comes from `origin + x * stepX + y * stepY`. Tiles keep a column walk in the cache.
/// `pixelBytes` is a number, or for speed a constant.
void gatherPixels(const uint8_t* origin, ptrdiff_t stepX, ptrdiff_t stepY, auto pixelBytes, Image& to) {
  constexpr int kTileSide = 64;
  for (int top = 0; top < to.height(); top += kTileSide) {
    for (int left = 0; left < to.width(); left += kTileSide) {
      const int right = std::min(left + kTileSide, to.width());
      for (int y = top; y < std::min(top + kTileSide, to.height()); ++y) {
        uint8_t* row = to.row(y);
        for (int x = left; x < right; ++x) {
          std::memcpy(row + x * pixelBytes, origin + (x * stepX + y * stepY), pixelBytes);
        }
      }
    }
  }
}

/// Channel c of the result is channel `sources[c]` of the image, or zero for a negative one.
Image pickChannels(const Image& image, std::span<const int> sources) {
  ImageShape shape = image.shape();
  shape.channels = int(sources.size());
  Image result(shape);
  withSampleType(shape.type, [&]<class T>(T) {
    for (int y = 0; y < shape.height; ++y) {
      const T* from = image.row<T>(y);
      T* to = result.row<T>(y);
      for (int x = 0; x < shape.width; ++x, from += image.channels()) {
        for (const int source : sources) *to++ = source < 0 ? T(0) : from[source];
      }
    }
  });
  return result;
}

}  // namespace

ImageShape uprightShape(ImageShape stored, int orientation) {
  if (swapsAxes(orientation)) std::swap(stored.width, stored.height);
  return stored;
}

Image uprightCopy(const Image& stored, int orientation) {
  const bool fromRight = startsAtRight(orientation);
  const bool fromBottom = startsAtBottom(orientation);
  const ptrdiff_t pixelBytes = stored.shape().pixelBytes();
  const auto stride = ptrdiff_t(stored.shape().stride());
  const uint8_t* origin =
      stored.row(fromBottom ? stored.height() - 1 : 0) + (fromRight ? stored.width() - 1 : 0) * pixelBytes;
  ptrdiff_t stepX = fromRight ? -pixelBytes : pixelBytes;
  ptrdiff_t stepY = fromBottom ? -stride : stride;
  if (swapsAxes(orientation)) std::swap(stepX, stepY);
  Image upright(uprightShape(stored.shape(), orientation));
  if (stored.channels() > 4) {
    gatherPixels(origin, stepX, stepY, size_t(pixelBytes), upright);
    return upright;
  }
  withPixelType(stored.shape(), [&](auto sample, auto channels) {
    constexpr size_t kPixelBytes = sizeof(sample) * decltype(channels)::value;
    gatherPixels(origin, stepX, stepY, std::integral_constant<size_t, kPixelBytes>(), upright);
  });
  return upright;
}

Matrix3 uprightMatrix(const ImageShape& stored, int orientation) {
  Matrix3 matrix;
  if (startsAtRight(orientation)) matrix = Matrix3::shift(stored.width - 1, 0) * Matrix3::scale(-1, 1);
  if (startsAtBottom(orientation))
    matrix = Matrix3::shift(0, stored.height - 1) * Matrix3::scale(1, -1) * matrix;
  return swapsAxes(orientation) ? Matrix3{{0, 1, 0, 1, 0, 0, 0, 0, 1}} * matrix : matrix;
}

void divideByAlpha(Image& page) {
  const int colours = page.channels() - 1;
  withSampleType(page.type(), [&]<class T>(T) {
    for (int y = 0; y < page.height(); ++y) {
      T* pixel = page.row<T>(y);
      for (int x = 0; x < page.width(); ++x, pixel += colours + 1) {
        const T alpha = pixel[colours];
        for (int c = 0; c < colours && alpha != 0; ++c) {
          if constexpr (std::is_same_v<T, float>) {
            pixel[c] /= alpha;
          } else {
            pixel[c] = scaledLevel(std::min(pixel[c], alpha), alpha, std::numeric_limits<T>::max());
          }
        }
      }
    }
  });
}

bool holdsOnlyBlackAndWhite(const Image& grey) {
  for (int y = 0; y < grey.height(); ++y) {
    if (std::any_of(grey.row(y), grey.row(y) + grey.width(), [](uint8_t v) { return v != 0 && v != 255; }))
      return false;
  }
  return true;
}

void packBilevelRow(const uint8_t* row, int width, uint8_t one, uint8_t* bits) {
  std::fill_n(bits, divideRoundingUp(width, 8), 0);
  for (int x = 0; x < width; ++x) bits[x / 8] |= row[x] == one ? 0x80 >> x % 8 : 0;
}

Image greyAsColour(const Image& grey) {
  constexpr std::array kSources = {0, 0, 0, 1};
  return pickChannels(grey, std::span(kSources).first(grey.channels() + 2));
}

Image withZeroThirdChannel(const Image& pairs) { return pickChannels(pairs, std::array{0, 1, -1}); }

void spreadRows(Image& image, int first, int count) {
  const size_t rowBytes = image.shape().rowBytes();
  if (rowBytes == image.shape().stride()) return;
  for (int i = count - 1; i > 0; --i)
    std::memmove(image.row(first + i), image.row(first) + i * rowBytes, rowBytes);
}

void readRows(ByteSource& source, Image& image) {
  source.read(image.row(0), image.shape().rowBytes() * image.height());
  spreadRows(image, 0, image.height());
}

void writeRows(ByteSink& sink, int count, size_t rowBytes, const std::function<void(int, uint8_t*)>& fill) {
  constexpr size_t kPieceBytes = size_t(256) << 10;
  const int rowsPerPiece = int(std::clamp<size_t>(kPieceBytes / rowBytes, 1, count));
  const Buffer piece(rowsPerPiece * rowBytes);
  for (int first = 0; first < count; first += rowsPerPiece) {
    const int rows = std::min(rowsPerPiece, count - first);
    for (int i = 0; i < rows; ++i) fill(first + i, piece.data() + i * rowBytes);
    sink.write(ByteSpan(piece.data(), rows * rowBytes));
  }
}

void writeRows(ByteSink& sink, const Image& image) {
  const size_t rowBytes = image.shape().rowBytes();
  if (rowBytes == image.shape().stride())
    return sink.write(ByteSpan(image.row(0), rowBytes * image.height()));
  writeRows(sink, image.height(), rowBytes,
            [&](int y, uint8_t* to) { std::memcpy(to, image.row(y), rowBytes); });
}

}  // namespace warpix
