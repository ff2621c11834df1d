#include "vision/estimation/uncertainty.hpp"

#include <algorithm>

#include "kernels/common/elementary.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// At most this many points are doubted, and only those whose leverage, which is up to 2, is over this.
constexpr size_t kMaxDoubted = 4;
constexpr double kHighLeverage = 0.75;
/// A doubted point counts if fewer outliers than this are expected within three sigmas of its prediction.
constexpr double kMaxChanceHits = 0.05;
/// So do two that a similarity misses by less than this share of their distance from the others.
constexpr double kMissPerDistance = 0.1;

/// The centre of the top left pixel, and the size.
std::pair<Point, Size> frameOf(const MatchedImage& image, const PairSet& set, Point PointPair::*side) {
  if (image.size) return {{}, *image.size};
  Polygon points(set.pairs.size());
  for (size_t i = 0; i < points.size(); ++i) points[i] = set.pairs[i].*side;
  const auto [low, high] = boundsOf(points);
  const auto pixels = [](double length) { return int(std::min<double>(length + 1, kMaxSide)); };
  return {low, {pixels(high.x - low.x), pixels(high.y - low.y)}};
}

/// Those of a map near the identity, for errors of unit variance.
GaussNewtonStep equationsOf(const std::vector<PointPair>& pairs, Point PointPair::*side) {
  const Point centre = pairs[0].*side;
  double reach = 0;
  for (const PointPair& pair : pairs) reach = std::max(reach, squaredDistance(pair.*side, centre));
  GaussNewtonStep equations(Normalisation::around(centre, std::sqrt(reach)));
  for (const PointPair& pair : pairs) {
    const Point at = pair.*side;
    equations.add(at, {pair.to.x - at.x, pair.to.y - at.y}, {1, 0, 1});
  }
  return equations;
}

/// The doubted pairs that the similarity of the trusted ones, which even a line of them determines, puts near
/// their partners.
std::vector<PointPair> predictedBySimilarity(const std::vector<PointPair>& trusted,
                                             std::vector<PointPair> doubted) {
  const std::optional<Matrix3> similarity =
      equationsOf(trusted, &PointPair::from).solve(MotionModel::Similarity);
  if (!similarity) return {};
  const Point centre = centroidOf(trusted, &PointPair::to);
  std::erase_if(doubted, [&](const PointPair& pair) {
    return squaredDistance(similarity->apply(pair.from), pair.to) >
           kMissPerDistance * kMissPerDistance * squaredDistance(centre, pair.to);
  });
  return doubted;
}

double varianceAt(const MapCovariance& covariance, Point point) {
  const MapCovariance::OfPoint spread = covariance.at(point);
  return spread.xx + spread.yy;
}

double chanceHitsAt(Point point, const MapCovariance& covariance, const Evidence& evidence) {
  const auto [xx, xy, yy] = covariance.at(point);
  const double ellipse = 9 * kPi * evidence.noise * evidence.noise * std::sqrt((xx + 1) * (yy + 1) - xy * xy);
  return ellipse * evidence.outlierDensity;
}

}  // namespace

double diameterOf(const Polygon& polygon) {
  double longest = 0;
  for (const Point a : polygon) {
    for (const Point b : polygon) longest = std::max(longest, squaredDistance(a, b));
  }
  return std::sqrt(longest);
}

std::pair<Point, Point> boundsOf(const Polygon& polygon) {
  Point low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
  for (const auto [x, y] : polygon) {
    low = {std::min(low.x, x), std::min(low.y, y)};
    high = {std::max(high.x, x), std::max(high.y, y)};
  }
  return {low, high};
}

Polygon overlapUnder(const Matrix3& map, Point inside, const PairSet& set, const FitOptions& options) {
  const auto [inputOrigin, inputSize] = frameOf(options.input, set, &PointPair::from);
  const auto [origin, size] = frameOf(options.reference, set, &PointPair::to);
  // mappedOnto keeps the side of its source's centre, so the input is measured from `inside`.
  Polygon outline = outlineOf(inputSize);
  for (Point& point : outline)
    point = {point.x + inputOrigin.x - inside.x, point.y + inputOrigin.y - inside.y};
  const Matrix3 onto = Matrix3::shift(-origin.x, -origin.y) * map * Matrix3::shift(inside.x, inside.y);
  Polygon overlap = mappedOnto(outline, {1, 1}, {size, onto});
  for (Point& point : overlap) point = {point.x + origin.x, point.y + origin.y};
  return overlap;
}

// The points of high leverage are taken out and admitted again one by one, as in the forward search of
// Atkinson and Riani (2000).
double noiseGain(Evidence evidence, const Polygon& places) {
  std::vector<PointPair>& trusted = evidence.pairs;
  const auto covarianceOfTrusted = [&] {
    return equationsOf(trusted, &PointPair::to).covariance(evidence.model);
  };
  const size_t spare = trusted.size() - std::min(trusted.size(), size_t(evidence.model));
  const size_t mayDoubt = evidence.outlierDensity > 0 ? std::min(kMaxDoubted, spare / 2) : 0;
  std::optional<MapCovariance> covariance = covarianceOfTrusted();
  std::vector<PointPair> doubted;
  while (covariance && doubted.size() < mayDoubt) {
    std::vector<double> leverages(trusted.size());
    for (size_t i = 0; i < trusted.size(); ++i) leverages[i] = varianceAt(*covariance, trusted[i].to);
    const ptrdiff_t highest = std::max_element(leverages.begin(), leverages.end()) - leverages.begin();
    if (leverages[highest] <= kHighLeverage) break;
    doubted.insert(doubted.begin(), trusted[highest]);
    trusted.erase(trusted.begin() + highest);
    covariance = covarianceOfTrusted();
  }
  const std::vector<PointPair> predicted = predictedBySimilarity(trusted, doubted);
  for (const PointPair& pair : doubted) {
    const auto isIt = [&](const PointPair& other) { return squaredDistance(other.to, pair.to) == 0; };
    const bool borneOut = (predicted.size() >= 2 && std::ranges::any_of(predicted, isIt)) ||
                          (covariance && chanceHitsAt(pair.to, *covariance, evidence) < kMaxChanceHits);
    if (!borneOut) continue;
    trusted.push_back(pair);
    covariance = covarianceOfTrusted();
  }
  if (!covariance || places.empty()) return HUGE_VAL;
  double worst = 0;
  for (const Point place : places) worst = std::max(worst, varianceAt(*covariance, place));
  return std::sqrt(worst);
}

}  // namespace warpix
