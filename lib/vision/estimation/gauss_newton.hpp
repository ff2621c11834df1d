// One Gauss-Newton step for a map of the plane, shared by the fits to points and to pixels.
#pragma once

#include "core/matrix3.hpp"
#include "kernels/ransac/hypotheses.hpp"
#include "kernels/ransac/least_squares.hpp"

namespace warpix {

/// Centres points on the origin and scales them to about unit size, for conditioning (Hartley 1997).
struct Normalisation {
  Point centre;
  /// A power of two, so that scaling is exact and a model's ones and zeros survive it.
  double scale = 1;

  static Normalisation around(Point centre, double extent);

  Point normalised(Point point) const { return {(point.x - centre.x) / scale, (point.y - centre.y) / scale}; }
  Matrix3 fromPixels() const {
    return Matrix3::scale(1 / scale, 1 / scale) * Matrix3::shift(-centre.x, -centre.y);
  }
  Matrix3 toPixels() const { return Matrix3::shift(centre.x, centre.y) * Matrix3::scale(scale, scale); }
};

/// How far noise in the fitted points moves a map (Hartley and Zisserman 2004, section 5.2).
struct MapCovariance {
  struct OfPoint {
    double xx, xy, yy;
  };

  /// Of a point's position under the map, in square pixels.
  OfPoint at(Point point) const;

  Normalisation frame;
  /// Of the matrix's nine elements.
  double elements[9][9] = {};
};

/// The normal equations of weighted least squares for a map near the identity. Composing the solution with a
/// map of the same model gives another map of that model.
class GaussNewtonStep {
 public:
  /// A point's information matrix (inverse covariance), which is symmetric.
  struct Information {
    double xx, xy, yy;
  };

  explicit GaussNewtonStep(const Normalisation& frame, const NormalSums& sums = {})
      : frame_(frame), sums_(sums) {}

  /// Adds one point. `weightedResidual` is the information matrix times the wanted displacement, in pixels.
  void add(Point at, Point weightedResidual, const Information& information);

  /// Nothing if the points do not determine the model.
  std::optional<Matrix3> solve(MotionModel model) const;
  /// The covariance of that solution.
  std::optional<MapCovariance> covariance(MotionModel model) const;

 private:
  /// `start` plus the solution of the normal equations whose right side is `gradient` over `divisor`.
  std::optional<Matrix3> addSolution(Matrix3 start, MotionModel model, const double (&gradient)[9],
                                     double divisor) const;

  Normalisation frame_;
  NormalSums sums_;
};

}  // namespace warpix
