// Tells a camera's shake from its intended motion.
#pragma once

#include <cstdint>
#include <deque>

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// Where the camera was. Its place is the sum of the Cayley transforms of the maps between frames: a rational
/// stand-in for their logarithms, in which any steady pan, turn or zoom is a straight line.
struct PathPoint {
  int64_t time = 0;
  /// The time of the first frame that it is linked to. A cut begins another scene.
  int64_t sceneStart = 0;
  std::array<double, 9> place = {};

  /// The point of a later frame of that size, which `step` maps onto this one. Nothing after half a turn.
  std::optional<PathPoint> then(int64_t later, const Matrix3& step, Size size) const;
};

/// Smooths each scene by local linear regression (Cleveland's LOESS, with a parabolic weight), which keeps a
/// pan up to the ends. There the window keeps its width, and reaches further to the other side.
class CameraPath {
 public:
  /// In frames to each side.
  explicit CameraPath(int radius) : radius_(radius) {}

  /// In the order of time.
  void add(const PathPoint& point);
  /// The latest time that a point's steadying depends on.
  int64_t horizonOf(const PathPoint& point) const;
  /// From the frame to the view of the smooth path. Nothing if no other frame near it is of its scene. Points
  /// are asked for in order.
  std::optional<Matrix3> steadying(const PathPoint& point);

 private:
  int64_t radius_;
  std::deque<PathPoint> points_;
};

}  // namespace warpix
