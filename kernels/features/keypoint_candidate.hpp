// What SIFT's and ORB's detectors find: keypoints that have no angle yet.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

/// Position and size are in the pixels of the input image.
struct KeypointCandidate {
  float score;
  float x;
  float y;
  float size;
  /// The pyramid level on which its descriptor is computed.
  int level;

  bool operator==(const KeypointCandidate&) const = default;
};

/// Levels that share a buffer start at multiples of this many bytes.
constexpr size_t kLevelAlignment = 256;

/// A level of a pyramid. Its pixel i lies at `origin + step * i` in the input image, along both axes.
struct PyramidLevel {
  ImageView image;
  float origin = 0;
  float step = 1;

  WARPIX_HD float toInput(float position) const { return origin + step * position; }
  WARPIX_HD float fromInput(float position) const { return (position - origin) / step; }
};

/// Working memory of the GPU's bucket sort of candidates. It starts as zeros.
struct ScoreBins {
  static constexpr int kCount = 4096;

  uint32_t sizes[kCount];
  uint32_t starts[kCount];
  uint32_t filled[kCount];

  /// Bin 0 has the strongest. There are 128 to each halving of a score, from 2 down.
  WARPIX_HD static int of(const KeypointCandidate& candidate) {
    return clampTo((bitCast<int>(2.0F) - bitCast<int>(candidate.score)) >> 16, 0, kCount - 1);
  }
};

/// An append-only list that threads fill in any order. Candidates beyond `capacity` are counted but not
/// stored.
struct CandidateList {
  KeypointCandidate* candidates = nullptr;
  unsigned long long* count = nullptr;
  size_t capacity = 0;
  /// If it has data: f32 of the input's size, and candidates where it is 0 are left out.
  ImageView region;
  /// A GPU counts here those that it stores.
  ScoreBins* bins = nullptr;

  WARPIX_HD void add(const KeypointCandidate& candidate) const {
    if (region.data != nullptr) {
      const int x = clampTo(int(std::floor(candidate.x + 0.5F)), 0, region.shape.width - 1);
      const int y = clampTo(int(std::floor(candidate.y + 0.5F)), 0, region.shape.height - 1);
      if (region.row<float>(y)[x] == 0) return;
    }
#ifdef __CUDA_ARCH__
    const size_t index = atomicAdd(count, 1ULL);
    if (index < capacity) atomicAdd(&bins->sizes[ScoreBins::of(candidate)], 1);
#else
    const size_t index = __atomic_fetch_add(count, 1ULL, __ATOMIC_RELAXED);
#endif
    if (index < capacity) candidates[index] = candidate;
  }
};

/// Where the parabola through three equally spaced values peaks, from the middle one: within half a step.
WARPIX_HD float peakOffset(float before, float peak, float after) {
  const float curvature = 2 * peak - (before + after);
  return curvature > 0 ? clampTo(0.5F * (after - before) / curvature, -0.5F, 0.5F) : 0.0F;
}

/// Wraps an angle from (-360, 360) into [0, 360).
WARPIX_HD float wrapDegrees(float degrees) {
  const float turned = degrees < 0 ? degrees + 360 : degrees;
  return turned < 360 ? turned : 0.0F;
}

}  // namespace warpix
