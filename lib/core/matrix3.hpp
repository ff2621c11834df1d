// Maps of the plane. x runs right, y runs down, and pixel centres are at integers.
#pragma once

#include <array>
#include <optional>

namespace warpix {

struct Point {
  double x = 0;
  double y = 0;
};

struct Size {
  int width = 0;
  int height = 0;

  Point centre() const { return {(width - 1) / 2.0, (height - 1) / 2.0}; }
  bool operator==(const Size&) const = default;
};

/// Row-major; it maps (x, y, 1) of an input to the output. The default is the identity.
struct Matrix3 {
  std::array<double, 9> values = {1, 0, 0, 0, 1, 0, 0, 0, 1};

  static Matrix3 shift(double x, double y) { return {{1, 0, x, 0, 1, y, 0, 0, 1}}; }
  static Matrix3 scale(double x, double y) { return {{x, 0, 0, 0, y, 0, 0, 0, 1}}; }
  /// Counter-clockwise as displayed, about the origin. Exact at right angles.
  static Matrix3 rotation(double degrees);

  double operator[](int index) const { return values[index]; }
  bool operator==(const Matrix3&) const = default;

  bool isAffine() const { return values[6] == 0 && values[7] == 0; }
  /// The homogeneous coordinate of a point's image. Its sign tells the two sides of the horizon apart.
  double depthAt(Point point) const { return values[6] * point.x + values[7] * point.y + values[8]; }
  Point apply(Point point) const;
  /// Each element divided by `divisor`: the same map.
  Matrix3 dividedBy(double divisor) const;
  /// The same map with 1 as its last element, unless that is 0.
  Matrix3 normalized() const;
  /// Nothing if the matrix is singular to within rounding, or not finite.
  std::optional<Matrix3> inverse() const;
};

/// The map that applies `first`, then `second`.
Matrix3 operator*(const Matrix3& second, const Matrix3& first);

}  // namespace warpix
