// How well inliers determine a map away from themselves.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"
#include "vision/geometry/polygon.hpp"

namespace warpix {

/// The largest expected error at a corner of two images' overlap, as a share of its diameter. A chosen value.
constexpr double kMaxOverlapError = 0.008;

double diameterOf(const Polygon& polygon);
/// The least and the greatest coordinates. Without points, the first are above the second.
std::pair<Point, Point> boundsOf(const Polygon& polygon);

/// The part of the reference that the input covers under `map`, on the side of the horizon that holds its
/// point `inside`. An image of unknown size is taken to be the bounding box of its points.
Polygon overlapUnder(const Matrix3& map, Point inside, const PairSet& set, const FitOptions& options);

/// Inliers that share no point, as the evidence for a map.
struct Evidence {
  MotionModel model;
  std::vector<PointPair> pairs;
  /// The standard deviation of each coordinate of their errors.
  double noise = 0;
  /// How many outliers are expected to fall by chance on a given square pixel near their predicted place.
  double outlierDensity = 0;
};

/// The root mean square error that is expected at the worst of `places`, for each pixel of noise in the
/// points. Infinite if they do not determine the model. A few points that decide much of the map could be
/// outliers that it bent to meet, so they count only if the others bear them out.
double noiseGain(Evidence evidence, const Polygon& places);

}  // namespace warpix
