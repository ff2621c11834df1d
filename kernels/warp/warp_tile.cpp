#include "kernels/warp/warp_tile.hpp"

#include <array>

#include "kernels/warp/warp_pixel.hpp"

namespace warpix {
namespace {

/// The fill as the bytes of one pixel.
std::array<uint8_t, kLargestPixelBytes> fillBytes(const WarpKernel& kernel) {
  std::array<uint8_t, kLargestPixelBytes> bytes = {};
  withSampleType(kernel.source.shape.type, [&]<class T>(T) {
    const T samples[4] = {T(kernel.fill[0]), T(kernel.fill[1]), T(kernel.fill[2]), T(kernel.fill[3])};
    memcpy(bytes.data(), samples, sizeof samples);
  });
  return bytes;
}

/// The source with its border around it.
class BorderedSource {
 public:
  explicit BorderedSource(const WarpKernel& kernel)
      : image_(kernel.source), border_(kernel.border), fill_(fillBytes(kernel)) {}

  /// It may write up to kLargestPixelBytes more.
  void copyRow(int y, int begin, int end, uint8_t* to) const {
    const ImageShape shape = image_.shape;
    const size_t pixelBytes = shape.pixelBytes();
    const int row = borderIndex(y, shape.height, border_);
    for (int x = begin; x < end;) {
      const int column = row < 0 ? -1 : borderIndex(x, shape.width, border_);
      const uint8_t* pixel = column < 0 ? fill_.data() : image_.row(row) + column * pixelBytes;
      const int run = column >= 0 && column == x ? minOf(end, shape.width) - x : 1;
      if (run * pixelBytes <= kLargestPixelBytes) {
        // A fixed size is one instruction. The excess is overwritten, or slack.
        memcpy(to, pixel, kLargestPixelBytes);
      } else {
        memcpy(to, pixel, run * pixelBytes);
      }
      x += run;
      to += run * pixelBytes;
    }
  }

 private:
  ImageView image_;
  Border border_;
  std::array<uint8_t, kLargestPixelBytes> fill_;
};

}  // namespace

Footprint footprintOf(const WarpKernel& kernel, const WarpTile& tile) {
  const int reach = kernel.maxSamplesPerAxis > 1 ? 1 : 0;
  return tileFootprint(kernel, tile.x - reach, tile.y - reach, tile.x + tile.width - 1 + reach,
                       tile.y + tile.height - 1 + reach);
}

std::optional<Block> blockInSource(const ImageView& source, const Footprint& footprint) {
  if (!footprint.inside(source.shape) || footprint.height() * source.stride > INT32_MAX) return {};
  const int pixelBytes = source.shape.pixelBytes();
  return Block{source.row(footprint.top) + size_t(footprint.left) * pixelBytes, int(source.stride),
               pixelBytes};
}

bool fitsPatch(const WarpKernel& kernel, const Footprint& footprint) {
  return footprint.bounded() &&
         footprint.width() * footprint.height() <= kPatchBytes / kernel.source.shape.pixelBytes();
}

void fillTile(const WarpKernel& kernel, const WarpTile& tile) {
  const size_t pixelBytes = kernel.target.shape.pixelBytes();
  uint8_t* first = kernel.target.row(tile.y) + tile.x * pixelBytes;
  const auto fill = fillBytes(kernel);
  for (int x = 0; x < tile.width; ++x) memcpy(first + x * pixelBytes, fill.data(), pixelBytes);
  for (int y = 1; y < tile.height; ++y)
    memcpy(first + y * kernel.target.stride, first, tile.width * pixelBytes);
}

void warpTileByPixels(const WarpKernel& kernel, const WarpTile& tile) {
  // A copy, since for all the compiler knows a store of bytes might change the original.
  const WarpKernel copy = kernel;
  withSampleType(kernel.target.shape.type, [&]<class T>(T) {
    withTapCount(kernel.interpolation, [&](auto taps) {
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        for (int x = tile.x; x < tile.x + tile.width; ++x) warpPixel<T, taps>(copy, x, y);
      }
    });
  });
}

Block copyFootprint(const WarpKernel& kernel, const Footprint& footprint, uint8_t* patch) {
  const int pixelBytes = kernel.source.shape.pixelBytes();
  const int stride = int(footprint.width()) * pixelBytes;
  const BorderedSource source(kernel);
  for (int y = footprint.top; y <= footprint.bottom; ++y)
    source.copyRow(y, footprint.left, footprint.right + 1, patch + (y - footprint.top) * stride);
  return {patch, stride, pixelBytes};
}

Block copyWindows(const WarpKernel& kernel, const Footprint& footprint, const int32_t* columns,
                  const int32_t* rows, int count, uint8_t* patch) {
  const int taps = int(kernel.interpolation);
  const int pixelBytes = kernel.source.shape.pixelBytes();
  const BorderedSource source(kernel);
  const ImageView image = kernel.source;
  const int windowBytes = taps * pixelBytes;
  // The slack at each row's end takes what a copy writes beyond it.
  const int stride = count * windowBytes + kLargestPixelBytes;
  for (int i = 0; i < count; ++i) {
    const int left = footprint.left + columns[i];
    const int top = footprint.top + rows[i];
    const bool inside = Footprint{left, top, left + taps - 1, top + taps - 1}.inside(image.shape);
    for (int tap = 0; tap < taps; ++tap) {
      uint8_t* to = patch + tap * stride + i * windowBytes;
      if (inside && windowBytes <= kLargestPixelBytes) {
        memcpy(to, image.row(top + tap) + size_t(left) * pixelBytes, kLargestPixelBytes);
      } else {
        source.copyRow(top + tap, left, left + taps, to);
      }
    }
  }
  return {patch, stride, pixelBytes};
}

NextTile::NextTile(const WarpKernel& kernel, const WarpTile& tile) {
  const int x = tile.x + tile.width;
  const WarpTile next{x, tile.y, minOf(tile.width, kernel.target.shape.width - x), tile.height};
  if (next.width == 0) return;
  const int pixelBytes = kernel.source.shape.pixelBytes();
  target_ = {kernel.target.row(next.y) + size_t(x) * pixelBytes, kernel.target.stride,
             next.width * pixelBytes, next.height, 1};
  const Footprint footprint = footprintOf(kernel, next);
  if (!fitsPatch(kernel, footprint)) return;
  const ImageShape& shape = kernel.source.shape;
  const Footprint shown = {maxOf(footprint.left, 0), maxOf(footprint.top, 0),
                           minOf(footprint.right, shape.width - 1),
                           minOf(footprint.bottom, shape.height - 1)};
  if (shown.width() <= 0 || shown.height() <= 0) return;
  const int rows = int(shown.height());
  source_ = {kernel.source.row(shown.top) + size_t(shown.left) * pixelBytes, kernel.source.stride,
             int(shown.width()) * pixelBytes, rows, divideRoundingUp(rows, tile.height)};
}

}  // namespace warpix
