// One Gauss-Newton step for a map of the plane, shared by the fits to points and to pixels.
#pragma once

#include "core/matrix3.hpp"
#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

/// Coordinates in which the points of interest lie about the origin, within a unit or so.
struct NormalFrame {
  Point centre;
  /// A power of two, so that scaling is exact and a model's ones and zeros survive it.
  double scale = 1;

  static NormalFrame around(Point centre, double extent);

  Point normalised(Point point) const { return {(point.x - centre.x) / scale, (point.y - centre.y) / scale}; }
  Matrix3 fromPixels() const {
    return Matrix3::scale(1 / scale, 1 / scale) * Matrix3::shift(-centre.x, -centre.y);
  }
  Matrix3 toPixels() const { return Matrix3::shift(centre.x, centre.y) * Matrix3::scale(scale, scale); }
};

/// Finds the map near the identity that best moves points as they are pulled, by weighted least squares.
/// Applied after a map of the same model, it gives another of that model.
class MapCorrection {
 public:
  /// How firmly a point is held in each direction: a symmetric 2x2 matrix.
  struct Stiffness {
    double xx, xy, yy;
  };

  explicit MapCorrection(const NormalFrame& frame) : frame_(frame) {}

  /// `force` is the stiffness times the wanted displacement, in pixels.
  void add(Point at, Point force, const Stiffness& stiffness);

  /// Nothing if the points do not fix the model.
  std::optional<Matrix3> solve(MotionModel model) const;

 private:
  NormalFrame frame_;
  /// The normal matrix in all nine elements is a sum of Kronecker products of two symmetric 3x3 matrices.
  double products_[6][6] = {};
  double gradient_[9] = {};
};

}  // namespace warpix
