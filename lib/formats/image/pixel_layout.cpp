#include "formats/image/pixel_layout.hpp"

#include <algorithm>
#include <array>

namespace warpix {
namespace {

bool swapsAxes(int orientation) { return orientation >= 5; }

/// Pixel (x, y) of `to` comes from `origin + x * stepX + y * stepY`. Tiles keep a column walk in the cache.
template <size_t kPixelBytes>
void gatherPixels(const uint8_t* origin, ptrdiff_t stepX, ptrdiff_t stepY, Image& to) {
  constexpr int kTileSide = 64;
  for (int top = 0; top < to.height(); top += kTileSide) {
    for (int left = 0; left < to.width(); left += kTileSide) {
      const int right = std::min(left + kTileSide, to.width());
      for (int y = top; y < std::min(top + kTileSide, to.height()); ++y) {
        uint8_t* row = to.row(y);
        for (int x = left; x < right; ++x) {
          std::memcpy(row + x * kPixelBytes, origin + (x * stepX + y * stepY), kPixelBytes);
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
  const bool fromRight = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool fromBottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const ptrdiff_t pixelBytes = stored.shape().pixelBytes();
  const auto stride = ptrdiff_t(stored.shape().stride());
  const uint8_t* origin =
      stored.row(fromBottom ? stored.height() - 1 : 0) + (fromRight ? stored.width() - 1 : 0) * pixelBytes;
  ptrdiff_t stepX = fromRight ? -pixelBytes : pixelBytes;
  ptrdiff_t stepY = fromBottom ? -stride : stride;
  if (swapsAxes(orientation)) std::swap(stepX, stepY);
  Image upright(uprightShape(stored.shape(), orientation));
  withPixelType(stored.shape(), [&](auto sample, auto channels) {
    gatherPixels<sizeof(sample) * decltype(channels)::value>(origin, stepX, stepY, upright);
  });
  return upright;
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
