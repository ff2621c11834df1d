#include "vision/stars/star_fit.hpp"

#include <algorithm>
#include <vector>

#include "vision/estimation/pair_set.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// Tukey's biweight is cut off at this many standard deviations.
constexpr double kStarCutOff = 4.5;
/// Each degree of freedom must lower chi squared by this much.
constexpr double kCostOfFreedom = 5;
/// A model beyond a similarity needs this many pairs for each of its minimal sample.
constexpr size_t kPairsPerSamplePoint = 3;

double chiSquaredOf(const StarPair& pair, const Matrix3& map) {
  return squaredDistance(map.apply(pair.points.from), pair.points.to) / pair.variance;
}

/// The factor, at least 1, by which the errors' variances exceed the expected ones.
double excessVariance(std::span<const StarPair> pairs, const Matrix3& map) {
  std::vector<double> errors(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) errors[i] = std::min(1e300, chiSquaredOf(pairs[i], map));
  std::sort(errors.begin(), errors.end());
  // The median of chi squared with two degrees of freedom is 2 ln 2.
  return std::max(1.0, errors[errors.size() / 2] / 1.386);
}

/// What a pair's error leaves of 1 under the biweight's parabola.
double closenessOf(const StarPair& pair, const Matrix3& map, double excess) {
  return std::max(0.0, 1 - chiSquaredOf(pair, map) / (excess * kStarCutOff * kStarCutOff));
}

/// Iteratively reweighted least squares.
std::optional<Matrix3> reweightedFit(std::span<const StarPair> pairs, Matrix3 map, MotionModel model) {
  constexpr int kSteps = 8;
  const Point centre = pairs[0].points.to;
  double reach = 1;
  for (const StarPair& pair : pairs) reach = std::max(reach, squaredDistance(pair.points.to, centre));
  for (int step = 0; step < kSteps; ++step) {
    // The linear models are solved from the identity, so that the result has their form whatever `map` had.
    const Matrix3 base = model == MotionModel::Homography ? map : Matrix3();
    const double excess = excessVariance(pairs, map);
    GaussNewtonStep equations(Normalisation::around(centre, std::sqrt(reach)));
    for (const StarPair& pair : pairs) {
      const double closeness = closenessOf(pair, map, excess);
      const double weight = closeness * closeness / pair.variance;
      const Point at = base.apply(pair.points.from);
      if (weight > 0)
        equations.add(at, {weight * (pair.points.to.x - at.x), weight * (pair.points.to.y - at.y)},
                      {weight, 0, weight});
    }
    const std::optional<Matrix3> change = equations.solve(model);
    if (!change) return std::nullopt;
    map = (*change * base).normalized();
  }
  return map;
}

}  // namespace

std::optional<StarMap> fitToStars(std::span<const StarPair> pairs, const Matrix3& start,
                                  MotionModel richest) {
  using enum MotionModel;
  if (pairs.size() < size_t(Similarity)) return std::nullopt;
  std::vector<StarMap> fits;
  double excess = HUGE_VAL;
  for (int sample = int(std::min(richest, Similarity)); sample <= int(richest); ++sample) {
    if (!fits.empty() && pairs.size() < kPairsPerSamplePoint * sample) break;
    const std::optional<Matrix3> map = reweightedFit(pairs, start, MotionModel(sample));
    if (!map) break;
    fits.push_back({*map, MotionModel(sample)});
    // A fit absorbs part of the noise.
    const double freedom = std::max(double(pairs.size()) - sample, 1.0) / double(pairs.size());
    excess = std::min(excess, excessVariance(pairs, *map) / freedom);
  }
  const auto costOf = [&](const StarMap& fit) {
    double cost = kCostOfFreedom * 2 * int(fit.model);
    for (const StarPair& pair : pairs) {
      const double closeness = closenessOf(pair, fit.matrix, excess);
      cost += kStarCutOff * kStarCutOff / 3 * (1 - closeness * closeness * closeness);
    }
    return cost;
  };
  if (fits.empty()) return std::nullopt;
  return *std::min_element(fits.begin(), fits.end(),
                           [&](const StarMap& a, const StarMap& b) { return costOf(a) < costOf(b); });
}

}  // namespace warpix
