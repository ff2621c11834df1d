#include "vision/registration/camera_path.hpp"

#include <algorithm>
#include <vector>

namespace warpix {
namespace {

/// (I - M)(I + M)^-1, which is its own inverse, and keeps a map a shift, a similarity or affine.
std::optional<Matrix3> cayleyTransform(const Matrix3& matrix) {
  Matrix3 sum, difference;
  for (int i = 0; i < 9; ++i) {
    sum.values[i] += matrix[i];
    difference.values[i] -= matrix[i];
  }
  const std::optional<Matrix3> inverse = sum.inverse();
  if (!inverse) return std::nullopt;
  return difference * *inverse;
}

}  // namespace

std::optional<PathPoint> PathPoint::then(int64_t later, const Matrix3& step, Size size) const {
  const std::optional<Matrix3> move = cayleyTransform(step.dividedBy(step.depthAt(size.centre())));
  if (!move) return std::nullopt;
  PathPoint next{later, sceneStart, place};
  for (int i = 0; i < 9; ++i) next.place[i] += (*move)[i];
  return next;
}

void CameraPath::add(const PathPoint& point) { points_.push_back(point); }

int64_t CameraPath::horizonOf(const PathPoint& point) const {
  return std::max(point.time + radius_, point.sceneStart + 2 * radius_);
}

std::optional<Matrix3> CameraPath::steadying(const PathPoint& point) {
  while (points_.front().time < point.time - 2 * radius_) points_.pop_front();
  std::vector<const PathPoint*> scene;
  for (const PathPoint& other : points_) {
    if (other.sceneStart == point.sceneStart && other.time <= horizonOf(point)) scene.push_back(&other);
  }
  if (scene.size() == 1 && point.time == point.sceneStart) return std::nullopt;
  const int64_t toNearerEnd = std::min(point.time - point.sceneStart, scene.back()->time - point.time);
  const auto reach = double(1 + std::max(radius_, 2 * radius_ - toNearerEnd));
  const auto weightAt = [&](double offset) { return std::max(0.0, 1 - offset * offset / (reach * reach)); };

  double moments[3] = {};
  for (const PathPoint* other : scene) {
    const auto offset = double(other->time - point.time);
    moments[0] += weightAt(offset);
    moments[1] += weightAt(offset) * offset;
    moments[2] += weightAt(offset) * offset * offset;
  }
  const double determinant = moments[0] * moments[2] - moments[1] * moments[1];
  if (determinant == 0) return Matrix3();
  Matrix3 shake{{0}};
  for (const PathPoint* other : scene) {
    const auto offset = double(other->time - point.time);
    const double share = weightAt(offset) * (moments[2] - moments[1] * offset) / determinant;
    for (int i = 0; i < 9; ++i) shake.values[i] += share * (point.place[i] - other->place[i]);
  }
  return cayleyTransform(shake).value_or(Matrix3()).normalized();
}

}  // namespace warpix
