// Affine maps drawn from ranges, for augmentation.
#pragma once

#include <string>

#include "core/map_parts.hpp"

namespace warpix {

/// Uniform from `low` to `high`, which may be equal.
struct UniformRange {
  double low = 0;
  double high = 0;
};

struct RandomAffine {
  Flip flip = Flip::None;
  UniformRange scale = {1, 1};
  UniformRange shear;
  UniformRange angle;
  UniformRange shiftX;
  UniformRange shiftY;
  uint64_t seed = 0;

  /// The map about the origin. What `given` lacks is drawn from the seed, the copy, and the name without its
  /// extension, so that a mask gets its image's draws.
  Matrix3 draw(const std::string& name, int copy, const MapParts& given = {}) const;
};

}  // namespace warpix
