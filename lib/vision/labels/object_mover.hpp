// Moving labelled objects as their image moved.
#pragma once

#include "core/object_shape.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/half_plane.hpp"
#include "vision/labels/mask_index.hpp"

namespace warpix {

struct ObjectRules {
  /// An object is dropped if a smaller share of its area stays in view.
  double minVisible = 0;
  /// Under a mirroring map, keypoint i of the result is keypoint flipIndex[i]. Empty leaves their order.
  std::vector<size_t> flipIndex;
};

class ObjectMover {
 public:
  /// The matrix is not singular. `visible` is the convex part of the canvas that shows the image, if not all.
  ObjectMover(Size source, const Canvas& canvas, std::optional<std::vector<Point>> visible);

  /// What is in view of an object, or nothing if it is dropped. Its mask decides that, or else its outlines,
  /// its box or its keypoints. Where a box would come out loose, it is drawn anew around mask or outlines.
  /// `mask` is that of the shape, from a caller that moves it many times.
  std::optional<ObjectShape> move(const ObjectShape& shape, const ObjectRules& rules,
                                  const MaskIndex* mask = nullptr) const;
  /// Nothing if the point is not in view.
  std::optional<Point> move(Point point) const;

  Size source() const { return source_; }
  Size canvasSize() const { return canvas_.size; }
  bool mirrors() const;
  /// Around all points of the source that can land on the canvas.
  BoundingBox reach() const;
  /// Around where the source lands.
  BoundingBox footprint() const;

 private:
  std::vector<Point> clipped(const std::vector<Point>& polygon) const;
  std::vector<Point> takenBack(std::vector<Point> polygon) const;
  std::vector<Point> fourCorners(const std::vector<Point>& part, const std::vector<Point>& box) const;
  RunLengthMask move(const MaskIndex& mask) const;
  std::vector<Landmark> move(const std::vector<Landmark>& keypoints, const ObjectRules& rules) const;
  double shareInView(const MaskIndex& mask) const;

  Size source_;
  Canvas canvas_;
  Matrix3 inverse_;
  Point front_;
  std::optional<std::vector<Point>> visible_;
  std::vector<HalfPlane> visibleSides_;
};

}  // namespace warpix
