#include "core/object_shape.hpp"

namespace warpix {

BoundingBox BoundingBox::around(const std::vector<Point>& points) {
  BoundingBox box;
  for (const Point& point : points) box.add(point);
  return box;
}

uint64_t RunLengthMask::area() const {
  uint64_t sum = 0;
  for (size_t i = 1; i < counts.size(); i += 2) sum += counts[i];
  return sum;
}

BoundingBox RunLengthMask::bounds() const {
  BoundingBox box;
  forEachRun([&](int x, int top, int end) { box.add({x - 0.5, top - 0.5, x + 0.5, end - 0.5}); });
  return box;
}

BoundingBox ObjectShape::bounds() const {
  BoundingBox all = box.value_or(BoundingBox());
  for (const std::vector<Point>& outline : outlines) all.add(BoundingBox::around(outline));
  if (mask) all.add(mask->bounds());
  for (const Landmark& keypoint : keypoints) {
    if (keypoint.point) all.add(*keypoint.point);
  }
  return all;
}

}  // namespace warpix
