// What SIFT's and ORB's detectors find: keypoints that have no angle yet.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

/// Position and size are in the pixels of the input image.
struct Spot {
  float score;
  float x;
  float y;
  float size;
  /// The level of the pyramid that describes it.
  int level;

  bool operator==(const Spot&) const = default;
};

/// A level of a pyramid. Its pixel i lies at `origin + step * i` in the input image, along both axes.
struct PyramidLevel {
  ImageView image;
  float origin = 0;
  float step = 1;

  WARPIX_HD float toInput(float position) const { return origin + step * position; }
  WARPIX_HD float fromInput(float position) const { return (position - origin) / step; }
};

/// Threads add spots in any order. Those beyond `capacity` are only counted.
struct SpotList {
  Spot* spots = nullptr;
  unsigned long long* count = nullptr;
  size_t capacity = 0;
  /// If it has data: f32 of the input's size, and spots where it is 0 are left out.
  ImageView region;

  WARPIX_HD void add(const Spot& spot) const {
    if (region.data != nullptr) {
      const int x = clampTo(int(std::floor(spot.x + 0.5F)), 0, region.shape.width - 1);
      const int y = clampTo(int(std::floor(spot.y + 0.5F)), 0, region.shape.height - 1);
      if (region.row<float>(y)[x] == 0) return;
    }
#ifdef __CUDA_ARCH__
    const size_t index = atomicAdd(count, 1ULL);
#else
    const size_t index = __atomic_fetch_add(count, 1ULL, __ATOMIC_RELAXED);
#endif
    if (index < capacity) spots[index] = spot;
  }
};

/// Where the parabola through three equally spaced values peaks, from the middle one: within half a step.
WARPIX_HD float peakOffset(float before, float peak, float after) {
  const float curvature = 2 * peak - (before + after);
  return curvature > 0 ? clampTo(0.5F * (after - before) / curvature, -0.5F, 0.5F) : 0.0F;
}

/// An angle in (-360, 360) as one in [0, 360).
WARPIX_HD float withinTurn(float degrees) {
  const float turned = degrees < 0 ? degrees + 360 : degrees;
  return turned < 360 ? turned : 0.0F;
}

}  // namespace warpix
