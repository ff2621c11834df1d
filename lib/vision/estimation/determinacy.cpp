#include "vision/estimation/determinacy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/common/elementary.hpp"
#include "vision/estimation/pixel_support.hpp"
#include "vision/estimation/uncertainty.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// The largest expected error of a table's map on a circle about its inliers, as a share of the diameter. A
/// steep view squeezes them on one side, so the first limit must hold on one, and the second in the
/// reference.
constexpr double kMaxErrorInTables = 0.05;
constexpr double kMaxErrorIfSqueezed = 0.25;
/// Exact pairs are taken to have this much noise, as a share of their extent, and a minimal sample this much,
/// as a share of the resolution.
constexpr double kLeastNoise = 3e-5;
constexpr double kNoiseOfMinimalSample = 0.03;
/// The same for matches, in pixels. A shared stamp matches exactly, but says no more about the rest for that.
constexpr double kLeastMatchNoise = 0.35;
/// A match within this many thresholds of the map is a near miss.
constexpr double kNearMiss = 7;
/// Near misses are noise if the distinct inliers are fewer than this, or their RMSE is over this share of the
/// threshold. Errors that fill it evenly give 0.71.
constexpr size_t kInliersOfAPlane = 40;
constexpr double kFilledThreshold = 0.65;

double quantileOf(std::vector<double> values, double share) {
  const auto quantile = values.begin() + ptrdiff_t(double(values.size()) * share);
  std::nth_element(values.begin(), quantile, values.end());
  return *quantile;
}

/// Twelve points of the circle that holds three quarters of one side's points.
Polygon circleAround(const std::vector<PointPair>& pairs, Point PointPair::*side) {
  const Point centre = centroidOf(pairs, side);
  std::vector<double> distances(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) distances[i] = squaredDistance(pairs[i].*side, centre);
  const double radius = std::sqrt(quantileOf(std::move(distances), 0.75));
  Polygon circle(12);
  for (size_t i = 0; i < circle.size(); ++i) {
    const Point offset = Matrix3::rotation(30 * double(i)).apply({radius, 0});
    circle[i] = {centre.x + offset.x, centre.y + offset.y};
  }
  return circle;
}

/// The standard deviation of a coordinate of the inliers' errors.
double inlierNoise(const PairSet& set, const Fit& fit, MotionModel model) {
  const double spare = double(fit.inlierCount) - int(model);
  const double noise = spare > 0 ? fit.rmse * std::sqrt(double(fit.inlierCount) / (2 * spare))
                                 : kNoiseOfMinimalSample * set.to.resolution;
  return std::max(noise, kLeastNoise * set.to.extent);
}

/// The same with the near misses. Matches in a blurred image are noisier than the threshold, and their
/// inliers are only those that happen to agree.
double matchNoise(const PairSet& set, const Matrix3& map, double threshold) {
  const double reach = std::max(threshold, kNearMiss * set.to.resolution);
  std::vector<double> errors;
  for (const PointPair& pair : set.pairs) {
    const double squaredError = squaredDistance(map.apply(pair.from), pair.to);
    if (squaredError <= reach * reach) errors.push_back(squaredError);
  }
  // Two thirds of chi squared with two degrees of freedom lie under 2 ln 3.
  return std::sqrt(quantileOf(std::move(errors), 2.0 / 3) / (2 * logarithm(3)));
}

bool holdsAroundItself(const Evidence& evidence, const Matrix3& map, double threshold) {
  const Polygon inReference = circleAround(evidence.pairs, &PointPair::to);
  Polygon fromInput = circleAround(evidence.pairs, &PointPair::from);
  for (Point& point : fromInput) point = map.apply(point);
  const double diameter = diameterOf(inReference);
  const double limit = std::max(kMaxErrorInTables * diameter, threshold) / evidence.noise;
  const double gain = noiseGain(evidence, inReference);
  return evidence.noise * gain <= kMaxErrorIfSqueezed * diameter &&
         (gain <= limit || noiseGain(evidence, fromInput) <= limit);
}

}  // namespace

std::optional<std::string> findUndetermined(Stream& stream, const PairSet& set, const Fit& fit,
                                            const FitOptions& options, std::vector<PointPair> distinct,
                                            double density) {
  if (options.model == MotionModel::Shift) return std::nullopt;
  const Matrix3& map = fit.matrix.value();
  for (PointPair& pair : distinct) pair.to = map.apply(pair.from);
  const Evidence evidence{options.model, std::move(distinct), inlierNoise(set, fit, options.model),
                          double(set.pairs.size() - fit.inlierCount) * density};
  const char* simpler = options.model == MotionModel::Similarity ? "shift" : "similarity";
  if (!options.matchedInImages) {
    if (holdsAroundItself(evidence, map, options.threshold)) return std::nullopt;
    return fmt::format(
        "the inliers lie along a line or in one spot, which does not fix the map; try --model {}", simpler);
  }
  const Polygon overlap = overlapUnder(map, evidence.pairs[0].from, set, options);
  double noise = std::max(evidence.noise, kLeastMatchNoise);
  // Beside many inliers that agree well, near misses are of other planes.
  if (evidence.pairs.size() < kInliersOfAPlane || fit.rmse > kFilledThreshold * options.threshold)
    noise = std::max(noise, matchNoise(set, map, options.threshold));
  const double error = noise * noiseGain(evidence, overlap);
  if (error <= kMaxOverlapError * diameterOf(overlap) || pixelsConfirm(stream, set, fit, options))
    return std::nullopt;
  return fmt::format("the inliers do not fix the map, and a corner may be {} off; try --model {}",
                     error < diameterOf(overlap) ? fmt::format("{:.0f} px", std::ceil(error)) : "far",
                     simpler);
}

}  // namespace warpix
