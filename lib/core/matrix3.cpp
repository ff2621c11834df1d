#include "core/matrix3.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/elementary.hpp"

namespace warpix {

Matrix3 Matrix3::rotation(double degrees) {
  const auto [sine, cosine] = sinCosDegrees(degrees);
  return {{cosine, sine, 0, -sine, cosine, 0, 0, 0, 1}};
}

Point Matrix3::apply(Point point) const {
  const double depth = depthAt(point);
  return {(values[0] * point.x + values[1] * point.y + values[2]) / depth,
          (values[3] * point.x + values[4] * point.y + values[5]) / depth};
}

Matrix3 Matrix3::dividedBy(double divisor) const {
  Matrix3 result = *this;
  // Adding zero turns a negative zero into a plain one.
  for (double& value : result.values) value = value / divisor + 0.0;
  return result;
}

Matrix3 Matrix3::normalized() const { return dividedBy(values[8] == 0 ? 1 : values[8]); }

std::optional<Matrix3> Matrix3::inverse() const {
  const auto at = [&](int row, int column) { return values[row % 3 * 3 + column % 3]; };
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
      magnitude += std::abs(at(row, column)) * (std::abs(plus) + std::abs(minus));
    }
  }
  if (!(std::abs(determinant) > 1e-14 * magnitude)) return std::nullopt;
  const Matrix3 result = adjugate.dividedBy(determinant);
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!std::all_of(result.values.begin(), result.values.end(), finite)) return std::nullopt;
  return result;
}

Matrix3 operator*(const Matrix3& second, const Matrix3& first) {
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
