// The kernel that refines corners to subpixel positions. Its window and its limits are chosen values.
#pragma once

#include "kernels/features/corners.hpp"

namespace warpix {

struct SubpixelOffset {
  float x;
  float y;
};

struct SubpixelKernel {
  static constexpr const char* kName = "subpixel";

  /// One channel.
  ImageView image;
  const CornerKey* keys;
  size_t count;
  SubpixelOffset* offsets;
};

void launch(const SubpixelKernel& kernel, ThreadPool& threads);
void launch(const SubpixelKernel& kernel, CudaStream stream);

/// The point nearest to the edges that run through the pixels around `guess` (Förstner and Gülch, 1987), or
/// NaN if they are all but parallel. Both are measured from pixel (x, y).
template <class T>
WARPIX_HD SubpixelOffset foerstnerStep(const ImageView& image, int x, int y, SubpixelOffset guess) {
  constexpr int kWindowRadius = 5;
  const int nearestX = int(std::floor(guess.x + 0.5F));
  const int nearestY = int(std::floor(guess.y + 0.5F));
  const int lastX = minOf(nearestX + kWindowRadius, image.shape.width - 2 - x);
  const int lastY = minOf(nearestY + kWindowRadius, image.shape.height - 2 - y);
  StructureTensor sums = {};
  SubpixelOffset rightSide = {};
  for (int j = maxOf(nearestY - kWindowRadius, 1 - y); j <= lastY; ++j) {
    for (int i = maxOf(nearestX - kWindowRadius, 1 - x); i <= lastX; ++i) {
      const float awayX = float(i) - guess.x;
      const float awayY = float(j) - guess.y;
      const float weight = 1 - (awayX * awayX + awayY * awayY) * (1.0F / (kWindowRadius * kWindowRadius));
      if (weight <= 0) continue;
      const StructureTensor edge =
          productsOf(sobelPairAt(image.row<T>(y + j) + x + i, image.stride / sizeof(T)));
      sums = {sums.xx + weight * edge.xx, sums.xy + weight * edge.xy, sums.yy + weight * edge.yy};
      rightSide.x += weight * (edge.xx * float(i) + edge.xy * float(j));
      rightSide.y += weight * (edge.xy * float(i) + edge.yy * float(j));
    }
  }
  const float determinant = sums.xx * sums.yy - sums.xy * sums.xy;
  const float trace = sums.xx + sums.yy;
  if (determinant <= 1e-3F * (trace * trace)) return {NAN, NAN};
  return {(sums.yy * rightSide.x - sums.xy * rightSide.y) / determinant,
          (sums.xx * rightSide.y - sums.xy * rightSide.x) / determinant};
}

/// A corner stays on its pixel if its edges do not meet nearby and inside the image.
template <class T>
WARPIX_HD SubpixelOffset subpixelOffsetOf(const ImageView& image, CornerKey key) {
  constexpr int kMaxSteps = 12;
  constexpr float kMaxOffset = 3;
  constexpr float kConverged = 0.002F;
  const int x = cornerX(key, image.shape.width);
  const int y = cornerY(key, image.shape.width);
  const auto isNearby = [](float offset, int position, int size) {
    return std::fabs(offset) <= kMaxOffset && offset >= -float(position) &&
           offset <= float(size - 1 - position);
  };
  SubpixelOffset offset = {};
  for (int step = 0; step < kMaxSteps; ++step) {
    const SubpixelOffset previous = offset;
    offset = foerstnerStep<T>(image, x, y, previous);
    if (!isNearby(offset.x, x, image.shape.width) || !isNearby(offset.y, y, image.shape.height)) return {};
    if (std::fabs(offset.x - previous.x) + std::fabs(offset.y - previous.y) < kConverged) break;
  }
  return offset;
}

}  // namespace warpix
