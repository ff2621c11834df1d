// What stays in place on the sensor while the scene moves: dust, clusters of hot pixels, a logo, a field
// stop.
#pragma once

#include "vision/registration/luma_pyramid.hpp"

namespace warpix {

/// Two pyramids without what stands out in both at the same place.
struct CleanedPyramids {
  /// Nothing if the images differ in size or share no such thing. So much that it is their scene is none.
  static std::optional<CleanedPyramids> of(const PyramidPair& pair);

  PyramidPair pair() const { return {input, reference}; }

  /// How much of what was taken out of `plain` is left unexplained by `map`, where standing still leaves 1.
  double misfitOfPattern(const PyramidPair& plain, const Matrix3& map) const;

  LumaPyramid input, reference;
  /// As from fieldStopOf, on the first level.
  std::optional<Plane> fieldStop;
};

}  // namespace warpix
