// Where a labelled object lies on its image, whatever the format of its label. Pixel centres are at integers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// Axis-aligned. The default holds nothing.
struct BoundingBox {
  double left = HUGE_VAL;
  double top = HUGE_VAL;
  double right = -HUGE_VAL;
  double bottom = -HUGE_VAL;

  static BoundingBox around(const std::vector<Point>& points);

  bool empty() const { return !(left <= right && top <= bottom); }
  double area() const { return empty() ? 0 : (right - left) * (bottom - top); }
  std::vector<Point> corners() const { return {{left, top}, {right, top}, {right, bottom}, {left, bottom}}; }
  BoundingBox grown(double by) const { return {left - by, top - by, right + by, bottom + by}; }
  bool holds(const BoundingBox& other) const {
    return left <= other.left && top <= other.top && right >= other.right && bottom >= other.bottom;
  }
  BoundingBox intersection(const BoundingBox& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  void add(const BoundingBox& other) {
    *this = {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
             std::max(bottom, other.bottom)};
  }
  void add(Point point) { add({point.x, point.y, point.x, point.y}); }
};

/// The pixels of an object, as runs down the columns of its image.
struct RunLengthMask {
  Size size;
  /// Of background and of the object in turn. They add up to the image's pixels.
  std::vector<uint64_t> counts;

  uint64_t area() const;
  /// Around the outer edges of the object's pixels.
  BoundingBox bounds() const;

  /// Calls `visit(x, top, end)` for the object's pixels in each column, from row `top` to before `end`.
  template <class Visit>
  void forEachRun(const Visit& visit) const {
    const auto height = uint64_t(size.height);
    uint64_t at = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      const uint64_t end = at + counts[i];
      for (; i % 2 == 1 && at < end; at += height - at % height)
        visit(int(at / height), int(at % height), int(std::min(height, at % height + end - at)));
      at = end;
    }
  }
};

/// A keypoint of a pose.
struct Landmark {
  /// Nothing if it is not labelled, or has left the canvas.
  std::optional<Point> point;
  /// As written, or empty if the format has none.
  std::string visibility;
};

struct ObjectShape {
  std::optional<BoundingBox> box;
  /// The polygons of its parts.
  std::vector<std::vector<Point>> outlines;
  /// Whether its one outline is an oriented box, which keeps four corners.
  bool oriented = false;
  std::optional<RunLengthMask> mask;
  std::vector<Landmark> keypoints;

  /// Around all of these. Empty for a label that has no place, such as a caption.
  BoundingBox bounds() const;
  bool isPlainBox() const { return box && outlines.empty() && !mask && keypoints.empty(); }
};

}  // namespace warpix
