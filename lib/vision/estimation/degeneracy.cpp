// Rejects fits that are degenerate, or that chance explains.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "kernels/common/elementary.hpp"
#include "vision/estimation/determinacy.hpp"
#include "vision/estimation/ransac.hpp"

namespace warpix {
namespace {

/// Largest accepted number of false alarms (NFA). These and the other limits in this file are chosen values.
constexpr double kMaxNfaInTables = 1e-2;
constexpr double kMaxNfaInImages = 1e-6;
/// Matches from images need this many distinct inliers beyond a minimal sample.
constexpr size_t kExtraMatches = 4;
/// Smaller errors, in pixels, give such a match no more weight.
constexpr double kMatchPrecision = 1;
/// The largest change of scale, and ratio of singular values, across which descriptors are taken to match.
constexpr double kMaxZoom = 32;
constexpr double kMaxAnisotropy = 12;

struct Inlier {
  PointPair pair;
  double error;
};

/// The precision of the coordinates. Errors are raised to it, or one exact coincidence would pass the NFA
/// test.
double precisionOf(const PairSet& set, const FitOptions& options) {
  if (options.matchedInImages) return std::min(kMatchPrecision, options.threshold);
  const auto whole = [](const PointPair& pair) {
    return pair.to.x == std::floor(pair.to.x) && pair.to.y == std::floor(pair.to.y);
  };
  const bool rounded = std::all_of(set.pairs.begin(), set.pairs.end(), whole);
  return rounded ? std::min(0.5, set.to.resolution / 4) : 1e-7 * set.to.extent;
}

/// By increasing error, with ties in the shuffled order.
std::vector<Inlier> sortedInliers(const PairSet& set, const Fit& fit, const Matrix3& map, double precision) {
  std::vector<Inlier> inliers;
  for (const uint32_t i : set.order) {
    if (fit.inlierMask[i] == 0) continue;
    const PointPair& pair = set.pairs[i];
    inliers.push_back({pair, std::max(precision, std::sqrt(squaredDistance(map.apply(pair.from), pair.to)))});
  }
  std::stable_sort(inliers.begin(), inliers.end(),
                   [](const Inlier& a, const Inlier& b) { return a.error < b.error; });
  return inliers;
}

/// The first inliers that share no point with an earlier one. No test needs more than 200.
std::vector<Inlier> distinctInliers(const PairSet& set, const std::vector<Inlier>& inliers) {
  constexpr size_t kEnough = 200;
  std::vector<Inlier> distinct;
  for (const Inlier& inlier : inliers) {
    const auto repeats = [&](const Inlier& other) { return set.sharePoint(inlier.pair, other.pair); };
    if (std::none_of(distinct.begin(), distinct.end(), repeats)) distinct.push_back(inlier);
    if (distinct.size() == kEnough) break;
  }
  return distinct;
}

/// The background model of the NFA: the probability, per square pixel, that an outlier's target lies where
/// the map predicts. Points cluster, so it is the larger of the uniform density and the one measured by
/// pairing each source with other pairs' targets.
double backgroundDensity(const PairSet& set, const Matrix3& map) {
  const size_t sampled = std::min<size_t>(set.pairs.size(), 128);
  const double radius = 5 * set.to.resolution;
  std::vector<Point> targets(sampled);
  for (size_t i = 0; i < sampled; ++i) targets[i] = set.pairs[set.order[i]].to;
  double hits = 0;
  for (size_t i = 0; i < sampled; ++i) {
    const PointPair& pair = set.pairs[set.order[i]];
    const Point image = map.apply(pair.from);
    for (size_t j = 0; j < sampled; ++j) {
      if (squaredDistance(image, targets[j]) < radius * radius &&
          !set.sharePoint(pair, set.pairs[set.order[j]]))
        hits += set.weights[set.order[j]];
    }
  }
  return std::max(1 / set.to.area, hits / (double(sampled * sampled) * kPi * radius * radius));
}

/// The logarithm of the number of false alarms (a-contrario RANSAC, Moisan and Stival 2004): the least over k
/// of (n - m) C(n, k) C(k, m) (pi r^2 density)^(k - m), for n candidate pairs, samples of m, and r the kth
/// smallest error. It bounds how many models this good unrelated pairs are expected to give.
double logFalseAlarms(const std::vector<Inlier>& distinct, double candidates, size_t sample, double density) {
  double least = HUGE_VAL;
  if (distinct.size() <= sample) return least;
  const double n = std::max(candidates, double(distinct.size()));
  double logSets = logarithm(n - double(sample));
  for (size_t k = 1; k <= distinct.size(); ++k) {
    logSets += logarithm((n - double(k - 1)) / double(k > sample ? k - sample : k));
    if (k <= sample) continue;
    const double chance = clampTo(kPi * distinct[k - 1].error * distinct[k - 1].error * density, 1e-300, 1.0);
    least = std::min(least, logSets + double(k - sample) * logarithm(chance));
  }
  return least;
}

/// Whether over 5% of the inliers lie on each side of the horizon, which two views of a plane rule out.
bool violatesCheirality(const Matrix3& map, const std::vector<Inlier>& inliers) {
  const auto ahead = [&](const Inlier& inlier) { return map.depthAt(inlier.pair.from) > 0; };
  const size_t count = std::count_if(inliers.begin(), inliers.end(), ahead);
  return 20 * std::min(count, inliers.size() - count) > inliers.size();
}

/// Whether the map's Jacobian at a point mirrors, or exceeds kMaxZoom or kMaxAnisotropy.
bool hasImplausibleJacobian(const Matrix3& map, Point point) {
  const double depth = map.depthAt(point);
  const Point image = map.apply(point);
  const double a = (map[0] - image.x * map[6]) / depth;
  const double b = (map[1] - image.x * map[7]) / depth;
  const double c = (map[3] - image.y * map[6]) / depth;
  const double d = (map[4] - image.y * map[7]) / depth;
  const double area = a * d - b * c;
  return !(area > 1 / (kMaxZoom * kMaxZoom) && area < kMaxZoom * kMaxZoom &&
           a * a + b * b + c * c + d * d < area * (kMaxAnisotropy + 1 / kMaxAnisotropy));
}

/// LMedS has broken down if the median error is far beyond the threshold.
bool lmedsBrokeDown(const PairSet& set, const Matrix3& map, const FitOptions& options) {
  const double reach = 3 * options.threshold;
  const auto near = [&](const PointPair& pair) {
    return squaredDistance(map.apply(pair.from), pair.to) <= reach * reach;
  };
  return size_t(std::count_if(set.pairs.begin(), set.pairs.end(), near)) <=
         medianRankOf(set.pairs.size(), options.model);
}

}  // namespace

std::optional<std::string> findDegeneracy(Stream& stream, const PairSet& set, const Fit& fit,
                                          const FitOptions& options) {
  if (!fit.matrix || !fit.matrix->inverse()) return "the best fit collapses the matched area";
  const Matrix3& map = *fit.matrix;
  if (options.method == FitMethod::Lmeds && lmedsBrokeDown(set, map, options))
    return "no fit holds for half of the pairs, as LMedS needs; try --method ransac";

  const auto sample = size_t(options.model);
  const std::vector<Inlier> inliers = sortedInliers(set, fit, map, precisionOf(set, options));
  const std::vector<Inlier> distinct = distinctInliers(set, inliers);
  const double density = backgroundDensity(set, map);
  const bool minimalTable =
      !options.matchedInImages && distinct.size() == sample && inliers.size() == set.pairs.size();
  const bool supported = distinct.size() >= sample + (options.matchedInImages ? kExtraMatches : 0) &&
                         logFalseAlarms(distinct, set.totalWeight, sample, density) <
                             logarithm(options.matchedInImages ? kMaxNfaInImages : kMaxNfaInTables);
  if (!minimalTable && !supported) {
    return fmt::format("chance explains the best fit, with {} among {}",
                       counted(distinct.size(), "distinct inlier"), counted(set.pairs.size(), "pair"));
  }
  if (violatesCheirality(map, inliers)) return "the best fit folds the matched area";
  const auto implausible = [&](const Inlier& inlier) {
    return hasImplausibleJacobian(map, inlier.pair.from);
  };
  if (options.matchedInImages &&
      4 * size_t(std::count_if(distinct.begin(), distinct.end(), implausible)) > distinct.size())
    return "the best fit mirrors or collapses the matched area";
  if (fit.inlierCount < options.minInliers)
    return fmt::format("the best fit has {}, fewer than --min-inliers", counted(fit.inlierCount, "inlier"));
  std::vector<PointPair> support(distinct.size());
  for (size_t i = 0; i < support.size(); ++i) support[i] = distinct[i].pair;
  return findUndetermined(stream, set, fit, options, std::move(support), density);
}

}  // namespace warpix
