// Maps of the plane. x runs right, y runs down, and pixel centres are at integers. CUDA kernels may call all
// that is constexpr.
#pragma once

#include <array>
#include <cfloat>
#include <optional>

#include "kernels/common/elementary.hpp"

namespace warpix {

struct Point {
  double x = 0;
  double y = 0;
};

constexpr double squaredDistance(Point a, Point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

struct Size {
  int width = 0;
  int height = 0;

  Point centre() const { return {(width - 1) / 2.0, (height - 1) / 2.0}; }
  bool operator==(const Size&) const = default;
};

/// Row-major; it maps (x, y, 1) of an input to the output. The default is the identity.
struct Matrix3 {
  std::array<double, 9> values = {1, 0, 0, 0, 1, 0, 0, 0, 1};

  static constexpr Matrix3 shift(double x, double y) { return {{1, 0, x, 0, 1, y, 0, 0, 1}}; }
  static constexpr Matrix3 scale(double x, double y) { return {{x, 0, 0, 0, y, 0, 0, 0, 1}}; }
  /// Counter-clockwise as displayed, about the origin. Exact at right angles.
  static Matrix3 rotation(double degrees) {
    const auto [sine, cosine] = sinCosDegrees(degrees);
    return {{cosine, sine, 0, -sine, cosine, 0, 0, 0, 1}};
  }

  constexpr double operator[](int index) const { return values[index]; }
  bool operator==(const Matrix3&) const = default;

  constexpr bool isAffine() const { return values[6] == 0 && values[7] == 0; }
  /// The homogeneous coordinate of a point's image. Its sign tells the two sides of the horizon apart.
  constexpr double depthAt(Point point) const {
    return values[6] * point.x + values[7] * point.y + values[8];
  }
  constexpr Point apply(Point point) const {
    const double depth = depthAt(point);
    return {(values[0] * point.x + values[1] * point.y + values[2]) / depth,
            (values[3] * point.x + values[4] * point.y + values[5]) / depth};
  }
  /// Each element divided by `divisor`: the same map.
  constexpr Matrix3 dividedBy(double divisor) const {
    Matrix3 result = *this;
    // Adding zero turns a negative zero into a plain one.
    for (double& value : result.values) value = value / divisor + 0.0;
    return result;
  }
  /// The same map with 1 as its last element, unless that is 0.
  constexpr Matrix3 normalized() const { return dividedBy(values[8] == 0 ? 1 : values[8]); }
  /// Nothing if the matrix is singular to within rounding, or not finite.
  constexpr std::optional<Matrix3> inverse() const;
};

constexpr std::optional<Matrix3> Matrix3::inverse() const {
  const auto at = [&](int row, int column) { return values[row % 3 * 3 + column % 3]; };
  const auto absolute = [](double value) { return value < 0 ? -value : value; };
  Matrix3 adjugate;
  double determinant = 0;
  double magnitude = 0;  // Of the terms that the determinant sums, which bounds its rounding error.
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double plus = at(row + 1, column + 1) * at(row + 2, column + 2);
      const double minus = at(row + 1, column + 2) * at(row + 2, column + 1);
      adjugate.values[column * 3 + row] = plus - minus;
      if (row != 2) continue;
      determinant += at(row, column) * (plus - minus);
      magnitude += absolute(at(row, column)) * (absolute(plus) + absolute(minus));
    }
  }
  if (!(absolute(determinant) > 1e-14 * magnitude)) return std::nullopt;
  const Matrix3 result = adjugate.dividedBy(determinant);
  for (const double value : result.values) {
    if (!(absolute(value) <= DBL_MAX)) return std::nullopt;
  }
  return result;
}

/// The map that applies `first`, then `second`.
constexpr Matrix3 operator*(const Matrix3& second, const Matrix3& first) {
  Matrix3 product;
  for (int row = 0; row < 9; row += 3) {
    for (int column = 0; column < 3; ++column) {
      product.values[row + column] = second[row] * first[column] + second[row + 1] * first[3 + column] +
                                     second[row + 2] * first[6 + column];
    }
  }
  return product;
}

}  // namespace warpix
