// Maps of the plane.
#pragma once

#include <array>
#include <optional>

namespace warpix::v1 {

struct Point {
  double x = 0;
  double y = 0;
};

/// Row-major; it maps (x, y, 1) of an input to the output. The default is the identity.
struct Matrix3 {
  std::array<double, 9> values = {1, 0, 0, 0, 1, 0, 0, 0, 1};

  Point apply(Point point) const;
  /// Nothing if the matrix is singular or not finite.
  std::optional<Matrix3> inverse() const;
};

/// The map that applies `first`, then `second`.
Matrix3 operator*(const Matrix3& second, const Matrix3& first);

}  // namespace warpix::v1
