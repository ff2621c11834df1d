#include "kernels/cpu/warp_tile.hpp"

#include <array>

#include "kernels/math/warp_pixel.hpp"

namespace warpix {
namespace {

constexpr size_t kLargestPixel = 16;

/// The fill as the bytes of one pixel.
std::array<uint8_t, kLargestPixel> fillBytes(const WarpKernel& kernel) {
  std::array<uint8_t, kLargestPixel> bytes = {};
  withSampleType(kernel.source.shape.type, [&]<class T>(T) {
    const T samples[4] = {T(kernel.fill[0]), T(kernel.fill[1]), T(kernel.fill[2]), T(kernel.fill[3])};
    memcpy(bytes.data(), samples, sizeof samples);
  });
  return bytes;
}

}  // namespace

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

void copyFootprint(const WarpKernel& kernel, const Footprint& footprint, uint8_t* patch) {
  const ImageShape& shape = kernel.source.shape;
  const size_t pixelBytes = shape.pixelBytes();
  const auto fill = fillBytes(kernel);
  for (int y = footprint.top; y <= footprint.bottom; ++y) {
    const int row = borderIndex(y, shape.height, kernel.border);
    for (int x = footprint.left; x <= footprint.right;) {
      const int column = row < 0 ? -1 : borderIndex(x, shape.width, kernel.border);
      const uint8_t* pixel = column < 0 ? fill.data() : kernel.source.row(row) + column * pixelBytes;
      const int run = column >= 0 && column == x ? minOf(footprint.right + 1, shape.width) - x : 1;
      if (run == 1) {
        // A fixed size is one instruction. The excess is overwritten, or slack.
        memcpy(patch, pixel, kLargestPixel);
      } else {
        memcpy(patch, pixel, run * pixelBytes);
      }
      x += run;
      patch += run * pixelBytes;
    }
  }
}

}  // namespace warpix
