// One Gauss-Newton step for a map of the plane on the host, and the uncertainty of its result.
#pragma once

#include "kernels/ransac/normal_equations.hpp"

namespace warpix {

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

/// The normal equations of weighted least squares for a map near the identity.
class GaussNewtonStep {
 public:
  /// A point's information matrix (inverse covariance), which is symmetric.
  struct Information {
    double xx, xy, yy;
  };

  explicit GaussNewtonStep(const Normalisation& frame) : frame_(frame) {}

  /// Adds one point. `weightedResidual` is the information matrix times the wanted displacement, in pixels.
  void add(Point at, Point weightedResidual, const Information& information);

  /// Nothing if the points do not determine the model.
  std::optional<Matrix3> solve(MotionModel model) const;
  /// The covariance of that solution.
  std::optional<MapCovariance> covariance(MotionModel model) const;

 private:
  Normalisation frame_;
  NormalSums sums_ = {};
};

}  // namespace warpix
