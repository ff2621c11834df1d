// Convex regions, as the half-planes that they have in common.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// The points where a x + b y + c is not negative.
struct HalfPlane {
  double a, b, c;

  /// Rounding neither cuts a vertex that lies on the edge, nor doubles it.
  double at(Point point) const {
    const double value = a * point.x + b * point.y + c;
    return std::abs(value) < 1e-7 * (std::abs(a) + std::abs(b)) ? 0 : value;
  }
};

/// The half-planes whose common part is a convex polygon.
std::vector<HalfPlane> sidesOf(const std::vector<Point>& convex);

inline bool isInside(Point point, const std::vector<HalfPlane>& sides) {
  for (const HalfPlane& side : sides) {
    if (!(side.at(point) >= 0)) return false;
  }
  return true;
}

}  // namespace warpix
