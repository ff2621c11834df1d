// An affine map as users state it.
#pragma once

#include <optional>

#include "kernels/common/matrix3.hpp"

namespace warpix {

enum class Flip { Horizontal, Vertical, None };

/// The parts of a map that are given, in the order in which they apply. Angles are in degrees.
struct MapParts {
  std::optional<Flip> flip;
  std::optional<double> scale;
  std::optional<double> shear;
  std::optional<double> angle;
  std::optional<Point> shift;
};

}  // namespace warpix
