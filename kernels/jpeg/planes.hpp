// The kernel that turns a JPEG's decoded planes into upright pixels, by libjpeg's integer rules.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

/// A grey or YCbCr JPEG as it is stored.
struct PlaneLayout {
  ImageShape shape;
  /// Luma samples to a chroma sample: 1x1, 2x1 or 2x2.
  int chromaStepX = 1;
  int chromaStepY = 1;
  /// As in EXIF, from 1 to 8.
  int orientation = 1;

  ImageShape planeShape(int component) const {
    if (component == 0) return {shape.width, shape.height};
    return {divideRoundingUp(shape.width, chromaStepX), divideRoundingUp(shape.height, chromaStepY)};
  }
};

/// The target has the layout's shape, turned upright. Chroma planes are over two samples wide, since libjpeg
/// does not smooth narrower ones.
struct PlanesToPixelsKernel {
  static constexpr const char* kName = "jpeg colour";

  PlaneLayout layout;
  ImageView planes[3];
  ImageView target;
};

void launch(const PlanesToPixelsKernel& kernel, ThreadPool& threads);
void launch(const PlanesToPixelsKernel& kernel, CudaStream stream);

/// Of the two chroma samples around a luma sample, the further one.
WARPIX_HD int furtherChromaSample(int luma, int count) {
  return clampTo((luma >> 1) + (luma & 1) * 2 - 1, 0, count - 1);
}

/// Three parts of the nearer sample to one of the further, on each halved axis. Rounding alternates between
/// columns.
WARPIX_HD int chromaAt(const PlaneLayout& layout, const ImageView& plane, int x, int y) {
  if (layout.chromaStepX == 1) return plane.row(y)[x];
  const int further = furtherChromaSample(x, plane.shape.width);
  const auto along = [&](const uint8_t* row) { return 3 * row[x >> 1] + row[further]; };
  if (layout.chromaStepY == 1) return (along(plane.row(y)) + 1 + (x & 1)) >> 2;
  const uint8_t* furtherRow = plane.row(furtherChromaSample(y, plane.shape.height));
  return (3 * along(plane.row(y >> 1)) + along(furtherRow) + 8 - (x & 1)) >> 4;
}

/// Writes the `kChannels` samples of the target's pixel (x, y).
template <int kChannels>
WARPIX_HD void pixelOfPlanes(const PlanesToPixelsKernel& kernel, int x, int y, uint8_t* pixel) {
  const PlaneLayout& layout = kernel.layout;
  const int turn = layout.orientation;
  int column = turn >= 5 ? y : x;
  int row = turn >= 5 ? x : y;
  if (turn == 2 || turn == 3 || turn == 7 || turn == 8) column = layout.shape.width - 1 - column;
  if (turn == 3 || turn == 4 || turn == 6 || turn == 7) row = layout.shape.height - 1 - row;

  const int luma = kernel.planes[0].row(row)[column];
  if constexpr (kChannels == 1) {
    pixel[0] = uint8_t(luma);
  } else {
    const int blue = chromaAt(layout, kernel.planes[1], column, row) - 128;
    const int red = chromaAt(layout, kernel.planes[2], column, row) - 128;
    // JFIF's factors, in 16 fractional bits.
    const auto level = [&](int offset) { return uint8_t(clampTo(luma + ((offset + 32768) >> 16), 0, 255)); };
    pixel[0] = level(91881 * red);
    pixel[1] = level(-22554 * blue - 46802 * red);
    pixel[2] = level(116130 * blue);
  }
}

}  // namespace warpix
