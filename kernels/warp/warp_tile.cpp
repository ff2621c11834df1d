#include "kernels/warp/warp_tile.hpp"

#include <array>

#include "core/thread_pool.hpp"
#include "kernels/warp/warp_pixel.hpp"

namespace warpix {
namespace {

/// A tile is not split below this. Its rows are whole vectors.
constexpr int kLeastPartWidth = 16;
constexpr int kLeastPartHeight = 4;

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
      const Run run = runFrom(x, column, end);
      if (run.step == 1 && run.length * pixelBytes > kLargestPixelBytes) {
        memcpy(to, pixel, run.length * pixelBytes);
      } else {
        // A fixed size is one instruction. The excess is overwritten, or slack.
        const ptrdiff_t step = run.step * ptrdiff_t(pixelBytes);
        for (int i = 0; i < (run.step == 1 ? 1 : run.length); ++i)
          memcpy(to + i * pixelBytes, pixel + i * step, kLargestPixelBytes);
      }
      x += run.length;
      to += run.length * pixelBytes;
    }
  }

 private:
  /// Pixels whose source columns are `step` apart.
  struct Run {
    int step;
    int length;
  };

  /// `column` stands in for `x`, and is negative for the fill.
  Run runFrom(int x, int column, int end) const {
    const int width = image_.shape.width;
    if (column >= 0 && column == x) return {1, minOf(end, width) - x};
    if (border_ == Border::Constant || border_ == Border::Replicate)
      return {0, (x < 0 ? minOf(end, 0) : end) - x};
    const int step = end - x == 1 ? 0 : borderIndex(x + 1, width, border_) - column;
    if (std::abs(step) != 1) return {0, 1};
    return {step, minOf(end - x, step == 1 ? width - column : column + 1)};
  }

  ImageView image_;
  Border border_;
  std::array<uint8_t, kLargestPixelBytes> fill_;
};

bool averagesReplicatedIntegers(const WarpKernel& kernel) {
  return kernel.maxSamplesPerAxis > 1 && kernel.border == Border::Replicate &&
         kernel.source.shape.type != SampleType::F32;
}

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

bool gainsBySplitting(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint) {
  const WarpTile part{tile.x, tile.y, minOf(tile.width, kLeastPartWidth),
                      minOf(tile.height, kLeastPartHeight)};
  return kernel.maxSamplesPerAxis > 1 && !fitsPatch(kernel, footprint) &&
         fitsPatch(kernel, footprintOf(kernel, part));
}

std::array<WarpTile, 2> halvesOf(const WarpTile& tile) {
  const auto [x, y, width, height] = tile;
  if (width > kLeastPartWidth && (width > 2 * height || height <= kLeastPartHeight)) {
    const int left = roundUpTo(width / 2, kLeastPartWidth);
    return {{{x, y, left, height}, {x + left, y, width - left, height}}};
  }
  return {{{x, y, width, height / 2}, {x, y + height / 2, width, height - height / 2}}};
}

void fillTile(const WarpKernel& kernel, const WarpTile& tile) {
  const size_t pixelBytes = kernel.target.shape.pixelBytes();
  uint8_t* first = kernel.target.row(tile.y) + tile.x * pixelBytes;
  const auto fill = fillBytes(kernel);
  for (int x = 0; x < tile.width; ++x) memcpy(first + x * pixelBytes, fill.data(), pixelBytes);
  for (int y = 1; y < tile.height; ++y)
    memcpy(first + y * kernel.target.stride, first, tile.width * pixelBytes);
}

bool fillFromCorner(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint) {
  const ImageShape& shape = kernel.source.shape;
  if (!averagesReplicatedIntegers(kernel)) return false;
  const int x = borderIndex(footprint.left, shape.width, Border::Replicate);
  const int y = borderIndex(footprint.top, shape.height, Border::Replicate);
  if (x != borderIndex(footprint.right, shape.width, Border::Replicate) ||
      y != borderIndex(footprint.bottom, shape.height, Border::Replicate))
    return false;
  WarpKernel corner = kernel;
  withSampleType(shape.type, [&]<class T>(T) {
    std::copy_n(kernel.source.row<T>(y) + size_t(x) * shape.channels, shape.channels, corner.fill);
  });
  fillTile(corner, tile);
  return true;
}

bool repeatsEdges(const WarpKernel& kernel) {
  const double* m = kernel.inverse;
  return averagesReplicatedIntegers(kernel) && m[6] == 0 && m[7] == 0 && m[8] == 1 &&
         ((m[1] == 0 && m[3] == 0) || (m[0] == 0 && m[4] == 0));
}

WarpTile distinctPart(const WarpKernel& kernel) {
  const ImageShape& target = kernel.target.shape;
  if (!repeatsEdges(kernel)) return {0, 0, target.width, target.height};
  // From the last pixel along an axis of the target whose taps all lie before the image, to the first beyond.
  const auto range = [&](int axis, int size) {
    const int row = kernel.inverse[axis] != 0 ? 0 : 3;
    const double step = kernel.inverse[row + axis];
    const double reach = std::abs(step) + 3;
    const int side = row == 0 ? kernel.source.shape.width : kernel.source.shape.height;
    const double start = (-reach - kernel.inverse[row + 2]) / step;
    const double end = (side + reach - kernel.inverse[row + 2]) / step;
    return std::pair(int(clampTo(std::floor(minOf(start, end)), 0.0, size - 1.0)),
                     int(clampTo(std::ceil(maxOf(start, end)), 0.0, size - 1.0)));
  };
  const auto [left, right] = range(0, target.width);
  const auto [top, bottom] = range(1, target.height);
  return {left, top, right - left + 1, bottom - top + 1};
}

void repeatAround(const ImageView& target, const WarpTile& part, ThreadPool& threads) {
  const ImageShape& shape = target.shape;
  if (part.width == shape.width && part.height == shape.height) return;
  const size_t pixelBytes = shape.pixelBytes();
  threads.forEach(part.height, [&](size_t line) {
    uint8_t* row = target.row(part.y + int(line));
    for (int x = 0; x < shape.width; ++x) {
      const int nearest = clampTo(x, part.x, part.x + part.width - 1);
      if (nearest != x) memcpy(row + x * pixelBytes, row + nearest * pixelBytes, pixelBytes);
    }
  });
  threads.forRowBands(shape, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const int nearest = clampTo(y, part.y, part.y + part.height - 1);
      if (nearest != y) memcpy(target.row(y), target.row(nearest), shape.rowBytes());
    }
  });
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
