// Questions about an ImageChange that several kinds of TIFF metadata ask.
#pragma once

#include <cmath>

#include "formats/image/image_change.hpp"

namespace warpix {

inline bool keepsChannels(const ImageChange& change) {
  return change.from.channels == change.to.channels && change.from.kind == change.to.kind &&
         change.from.components == change.to.components;
}

/// Whether a sample's value means what it meant.
inline bool keepsUnits(const ImageChange& change) {
  return change.keepsUnits && keepsChannels(change) && change.from.type == change.to.type;
}

inline bool movesPixels(const ImageChange& change) { return change.matrix.normalized() != Matrix3(); }

/// Whether x or y of the result depends on the other axis.
inline bool mixesAxes(const ImageChange& change) { return change.matrix[1] != 0 || change.matrix[3] != 0; }

/// The sides of the result's pixels, in the unit of `sides`. Nothing unless they are equal rectangles.
inline std::optional<Point> pixelSidesAfter(const ImageChange& change, Point sides) {
  // The cosine of a corner that passes for a right angle: 0.6 degrees off, which an alignment may leave.
  constexpr double kMostShear = 0.01;
  const std::optional<Matrix3> back = change.matrix.normalized().inverse();
  if (!change.matrix.isAffine() || !back) return std::nullopt;
  const Matrix3 steps = Matrix3::scale(sides.x, sides.y) * *back;
  const auto length = [&](int axis) {
    return std::sqrt(steps[axis] * steps[axis] + steps[3 + axis] * steps[3 + axis]);
  };
  const Point result{length(0), length(1)};
  const double shear = std::abs(steps[0] * steps[1] + steps[3] * steps[4]) / (result.x * result.y);
  return shear <= kMostShear ? std::optional(result) : std::nullopt;
}

}  // namespace warpix
