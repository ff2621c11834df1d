// Boxes of whole pixels, and where images overlap.
#pragma once

#include "vision/geometry/polygon.hpp"

namespace warpix::stitching {

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  static Box of(Size size) { return {0, 0, size.width, size.height}; }
  /// The pixels whose centres lie within the bounds of some points. Empty for no points.
  static Box around(const Polygon& points);

  int right() const { return left + width; }
  int bottom() const { return top + height; }
  Size size() const { return {width, height}; }
  double area() const { return double(width) * height; }
  bool empty() const { return width <= 0 || height <= 0; }

  Box grown(int margin) const {
    return {left - margin, top - margin, width + 2 * margin, height + 2 * margin};
  }
  /// Grown until its edges are at multiples of a power of two.
  Box aligned(int multiple) const;
  Box within(const Box& other) const;
  /// The same pixels, counted from the other's first.
  Box from(const Box& other) const { return {left - other.left, top - other.top, width, height}; }
};

inline Size sizeOf(const Image& image) { return {image.width(), image.height()}; }

/// A part of an image on any device, which holds the box.
ImageView partOf(const Image& image, const Box& box);

/// Between host images of one shape.
void copyRows(const ImageView& from, const ImageView& to);

/// The corners of an image that lies wholly before the map's horizon.
inline Polygon mappedOutline(Size size, const Matrix3& map) {
  Polygon outline = outlineOf(size);
  for (Point& corner : outline) corner = map.apply(corner);
  return outline;
}

/// What an image of size `from` covers of one of size `to`, as it lies there.
inline Polygon overlapOn(Size from, const Matrix3& map, Size to) {
  return mappedOnto(outlineOf(from), from, {to, map});
}

/// The inverse, with the sign that keeps depths positive. A singular map is an Error.
Matrix3 reversed(const Matrix3& map);

/// The affine map that agrees with `map` around a point.
Matrix3 tangentAt(const Matrix3& map, Point point);

/// By how much the map enlarges areas around a point.
double magnificationAt(const Matrix3& map, Point point);

}  // namespace warpix::stitching
