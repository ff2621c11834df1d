// Rejects fits that are degenerate, or that chance explains.
#include <fmt/core.h>

#include <algorithm>
#include <complex>

#include "core/text.hpp"
#include "kernels/common/elementary.hpp"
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
/// Inliers form a band if three quarters of them are this near a line, in units of their spread along it.
constexpr double kBandPerLength = 1.0 / 25;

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
  double hits = 0;
  for (size_t i = 0; i < sampled; ++i) {
    const PointPair& pair = set.pairs[set.order[i]];
    const Point image = map.apply(pair.from);
    for (size_t j = 0; j < sampled; ++j) {
      const PointPair& other = set.pairs[set.order[j]];
      if (squaredDistance(image, other.to) < radius * radius && !set.sharePoint(pair, other))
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

using InlierSide = Point PointPair::*;

/// The line through two points of one side.
struct InlierLine {
  InlierSide side;
  Point a, b;

  bool holds(const Inlier& inlier, double tolerance) const {
    const Point point = inlier.pair.*side;
    return std::fabs((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) <=
           tolerance * std::sqrt(squaredDistance(a, b));
  }

  std::vector<Inlier> beyond(std::vector<Inlier> inliers, double tolerance) const {
    std::erase_if(inliers, [&](const Inlier& inlier) { return holds(inlier, tolerance); });
    return inliers;
  }
};

/// The line that has the most distinct inliers within `tolerance`.
InlierLine bestLine(const std::vector<Inlier>& distinct, InlierSide side, double tolerance) {
  // If nearly all inliers are collinear, two of the first ten are on that line.
  const size_t tried = std::min<size_t>(distinct.size(), 10);
  InlierLine best{side, distinct[0].pair.*side, distinct[1].pair.*side};
  ptrdiff_t most = 0;
  for (size_t j = 1; j < tried; ++j) {
    for (size_t i = 0; i < j; ++i) {
      const InlierLine line{side, distinct[i].pair.*side, distinct[j].pair.*side};
      const auto held = [&](const Inlier& inlier) { return line.holds(inlier, tolerance); };
      const ptrdiff_t count = std::count_if(distinct.begin(), distinct.end(), held);
      if (count > most) best = line;
      most = std::max(most, count);
    }
  }
  return best;
}

/// The length of a segment of evenly spread points that has the same median distance from its centre.
double robustLength(const std::vector<Inlier>& distinct, InlierSide side) {
  const auto medianOf = [&](const auto& measure) {
    std::vector<double> values(distinct.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = measure(distinct[i].pair.*side);
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  };
  const Point middle{medianOf([](Point point) { return point.x; }),
                     medianOf([](Point point) { return point.y; })};
  return 4 * std::sqrt(medianOf([&](Point point) { return squaredDistance(point, middle); }));
}

/// Fits a similarity to the band, which is enough to determine one, and counts the `far` inliers that it
/// predicts to within 10% of their distance from the band's centre.
size_t countPredictedBySimilarity(const std::vector<Inlier>& band, const std::vector<Inlier>& far) {
  constexpr double kMissPerDistance = 0.1;
  using Vector = std::complex<double>;
  const auto from = [](const Inlier& inlier) { return Vector(inlier.pair.from.x, inlier.pair.from.y); };
  const auto to = [](const Inlier& inlier) { return Vector(inlier.pair.to.x, inlier.pair.to.y); };
  Vector fromMean, toMean, product;
  for (const Inlier& inlier : band) {
    fromMean += from(inlier) / double(band.size());
    toMean += to(inlier) / double(band.size());
  }
  double spread = 0;
  for (const Inlier& inlier : band) {
    product += (to(inlier) - toMean) * std::conj(from(inlier) - fromMean);
    spread += std::norm(from(inlier) - fromMean);
  }
  return std::count_if(far.begin(), far.end(), [&](const Inlier& inlier) {
    const Vector predicted = product / spread * (from(inlier) - fromMean);
    return std::norm(to(inlier) - toMean - predicted) <=
           kMissPerDistance * kMissPerDistance * std::norm(predicted);
  });
}

/// Collinear inliers leave a map undetermined by one pair (affine) or two (homography), and outliers can
/// supply those by chance. So the inliers off the line must pass the NFA test by themselves.
bool isCollinear(const PairSet& set, const Fit& fit, const FitOptions& options,
                 const std::vector<Inlier>& inliers, const std::vector<Inlier>& distinct, double density) {
  const auto sample = size_t(options.model);
  if (sample < 3) return false;
  const double noise = inliers.size() == sample
                           ? set.to.resolution / 9
                           : fit.rmse * std::sqrt(double(inliers.size()) / double(inliers.size() - sample));
  const double tolerance = clampTo(3 * noise, 1e-4 * set.to.extent, set.to.extent / 50);
  const size_t outliers = set.pairs.size() - inliers.size();
  const auto isSignificant = [&](const std::vector<Inlier>& rest) {
    const std::vector<Inlier> support = distinctInliers(set, rest);
    if (support.size() < sample - 2) return false;
    return outliers == 0 || 2 * rest.size() > inliers.size() ||
           logFalseAlarms(support, double(outliers + rest.size()), sample - 2, density) <
               logarithm(kMaxNfaInTables);
  };
  for (const auto side : {&PointPair::from, &PointPair::to}) {
    const double width = tolerance * (side == &PointPair::to ? 1 : set.from.extent / set.to.extent);
    if (!isSignificant(bestLine(distinct, side, width).beyond(inliers, width))) return true;
    // A narrow band, such as a line of text, is nearly as degenerate as a line. A table without outliers is
    // exempt: it has no wrong pair that could complete the model.
    if (outliers == 0 && !options.matchedInImages) continue;
    const double band = kBandPerLength * robustLength(distinct, side);
    const InlierLine line = bestLine(distinct, side, band);
    std::vector<Inlier> near = distinct;
    std::erase_if(near, [&](const Inlier& inlier) { return !line.holds(inlier, band); });
    if (4 * near.size() < 3 * distinct.size()) continue;
    const std::vector<Inlier> far = line.beyond(inliers, 3 * band);
    if (!isSignificant(far) && countPredictedBySimilarity(near, distinctInliers(set, far)) < 2) return true;
  }
  return false;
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

std::optional<std::string> findDegeneracy(const PairSet& set, const Fit& fit, const FitOptions& options) {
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
  if (isCollinear(set, fit, options, inliers, distinct, density))
    return "the inliers lie along a line, which does not fix the map; try --model similarity";
  if (violatesCheirality(map, inliers)) return "the best fit folds the matched area";
  const auto implausible = [&](const Inlier& inlier) {
    return hasImplausibleJacobian(map, inlier.pair.from);
  };
  if (options.matchedInImages &&
      4 * size_t(std::count_if(distinct.begin(), distinct.end(), implausible)) > distinct.size())
    return "the best fit mirrors or collapses the matched area";
  if (fit.inlierCount < options.minInliers)
    return fmt::format("the best fit has {}, fewer than --min-inliers", counted(fit.inlierCount, "inlier"));
  return std::nullopt;
}

}  // namespace warpix
