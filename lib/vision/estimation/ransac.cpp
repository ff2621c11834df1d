#include "vision/estimation/ransac.hpp"

#include <algorithm>

#include "kernels/common/elementary.hpp"

namespace warpix {
namespace {

/// Rounds grow fourfold from the first size to the last. The sizes are the same on every device.
constexpr int64_t kFirstRound = 256;
constexpr int64_t kLargestRound = 16384;

/// Least squares looks only at pairs that start within this many thresholds.
constexpr double kNeighbourhood = 10;

struct WeightedPair {
  PointPair pair;
  double weight;
};

/// A map, and the pairs that it brings near their partners.
struct RatedMap {
  Matrix3 map;
  std::vector<WeightedPair> near;
  /// What the kernel scores, in whole pairs.
  double score = 0;
  /// The chance that a pair which is drawn is an inlier, not counting crowds at one point.
  double inlierShare = 0;
};

double gainOf(double squaredError, double radius) {
  return std::max(0.0, 1 - squaredError / (radius * radius));
}

RatedMap rateMap(const PairSet& set, double threshold, const Matrix3& map) {
  RatedMap rated{map};
  rated.near.reserve(set.pairs.size());
  const double radius = kNeighbourhood * threshold;
  double inliers = 0;
  double inlierWeight = 0;
  for (size_t i = 0; i < set.pairs.size(); ++i) {
    const auto [from, to] = set.pairs[i];
    const double depth = map.depthAt(from);
    const double dx = map[0] * from.x + map[1] * from.y + map[2] - to.x * depth;
    const double dy = map[3] * from.x + map[4] * from.y + map[5] - to.y * depth;
    // The sign of the depth keeps out what lies beyond the horizon.
    if (!(dx * dx + dy * dy < radius * radius * depth * std::fabs(depth))) continue;
    rated.near.push_back({set.pairs[i], set.weights[i]});
    const double gain = gainOf((dx * dx + dy * dy) / (depth * depth), threshold);
    rated.score += gain * set.weights[i];
    inliers += gain > 0;
    inlierWeight += gain > 0 ? set.weights[i] : 0;
  }
  rated.inlierShare = std::min(inliers / double(set.pairs.size()), inlierWeight / set.totalWeight);
  return rated;
}

/// Moves `map` one step toward the pairs within `radius`, weighted by Tukey's biweight, and gives the score
/// that it had among `pairs`.
double stepToward(const std::vector<WeightedPair>& pairs, double radius, const PairSet& set,
                  const FitOptions& options, Matrix3& map) {
  MapCorrection correction(set.to.frame);
  double score = 0;
  for (const auto& [pair, votes] : pairs) {
    const Point image = map.apply(pair.from);
    const double squaredError = squaredDistance(image, pair.to);
    if (!(squaredError < radius * radius)) continue;
    score += votes * gainOf(squaredError, options.threshold);
    const double weight = votes * gainOf(squaredError, radius) * gainOf(squaredError, radius);
    correction.add(image, {weight * (pair.to.x - image.x), weight * (pair.to.y - image.y)},
                   {weight, 0, weight});
  }
  if (const auto step = correction.solve(options.model)) map = *step * map;
  return score;
}

/// Evenly spaced, and enough for anything but the last fit.
std::vector<WeightedPair> someOf(const std::vector<WeightedPair>& pairs) {
  std::vector<WeightedPair> some(std::min<size_t>(pairs.size(), 256));
  for (size_t i = 0; i < some.size(); ++i) some[i] = pairs[i * pairs.size() / some.size()];
  return some;
}

/// A minimal sample is noisy, so its map is right only near it. Fits within a shrinking radius, to a limited
/// number of pairs, take in the rest (Lebeda, Matas and Chum, 2012), again for as long as that pays.
RatedMap optimiseLocally(const PairSet& set, const FitOptions& options, const Matrix3& start) {
  constexpr int kMostPasses = 10;
  RatedMap best = rateMap(set, options.threshold, start);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const std::vector<WeightedPair> some = someOf(best.near);
    Matrix3 map = best.map;
    Matrix3 chosen = map;
    double chosenScore = 0;
    for (const double thresholds : {5.0, 3.0, 2.0, 1.5, 1.0}) {
      const Matrix3 before = map;
      const double score = stepToward(some, thresholds * options.threshold, set, options, map);
      if (score > chosenScore) chosen = before;
      chosenScore = std::max(chosenScore, score);
    }
    RatedMap rated = rateMap(set, options.threshold, chosen);
    const bool paid = rated.score > best.score * 1.05 + 1;
    if (rated.score > best.score) best = std::move(rated);
    if (!paid) break;
  }
  return best;
}

/// The last fit. Where errors fill the threshold, it has cut off right pairs too, so the radius follows them:
/// five median errors give the biweight the efficiency of least squares on Gaussian noise.
Matrix3 refitToInliers(const PairSet& set, const FitOptions& options, const RatedMap& start) {
  constexpr int kMostSteps = 10;
  Matrix3 map = start.map;
  const std::vector<WeightedPair> some = someOf(start.near);
  std::vector<double> errors;
  for (int step = 0; step < kMostSteps; ++step) {
    errors.clear();
    for (const auto& [pair, votes] : some) {
      const double squaredError = squaredDistance(map.apply(pair.from), pair.to);
      if (squaredError < options.threshold * options.threshold) errors.push_back(squaredError);
    }
    const auto median = errors.begin() + ptrdiff_t(errors.size() / 2);
    std::nth_element(errors.begin(), median, errors.end());
    const double noise = errors.empty() ? 0 : std::sqrt(*median);
    const Matrix3 before = map;
    stepToward(start.near, std::max(options.threshold, 5 * noise), set, options, map);
    const double slight = 0.02 * noise + 1e-12 * set.to.extent;
    const auto stayed = [&](const WeightedPair& near) {
      return squaredDistance(before.apply(near.pair.from), map.apply(near.pair.from)) <= slight * slight;
    };
    if (std::all_of(some.begin(), some.end(), stayed)) break;
  }
  return map;
}

/// How many samples hold a clean one with the wanted confidence.
double samplesNeeded(double inlierShare, const FitOptions& options) {
  double clean = 1;
  for (int i = 0; i < int(options.model); ++i) clean *= inlierShare;
  if (clean >= 1) return 0;
  if (1 - clean == 1 || options.confidence >= 1) return double(options.iterations);
  return std::ceil(logarithm(1 - options.confidence) / logarithm(1 - clean));
}

/// The count that a Poisson variable of this mean reaches 99 times in 100.
int reliableCount(double mean) {
  if (mean > 100) return int(mean - 2.4 * std::sqrt(mean));
  int count = 0;
  double term = exponential(-mean);
  for (double below = term; below <= 0.01; below += term) term *= mean / ++count;
  return count;
}

/// Most hypotheses are hopeless after a few hundred pairs. Those go on that may have a good part of the best
/// score so far, and of the least score that the allowed number of samples is likely to find.
void setLeastScores(HypothesisKernel& kernel, const PairSet& set, const FitOptions& options,
                    double bestScore) {
  constexpr double kPartOfScore = 0.4;
  const double findableShare = exponential(-logarithm(double(options.iterations)) / int(options.model));
  const double scorePerPair = std::max(bestScore, findableShare * set.totalWeight) / kernel.pairs.count;
  for (int stage = 0; kernel.stageEnd(stage) < kernel.pairs.count; ++stage) {
    const int count = reliableCount(kPartOfScore * scorePerPair * kernel.stageEnd(stage));
    kernel.leastScore[stage] = count == 0 ? 0 : (count - 1) * PairArrays::kFullWeight + 1;
  }
}

/// Up to `count` indices of merits that are at least `least`, best first, the lower index winning ties.
std::vector<uint32_t> bestIndices(const std::vector<uint32_t>& merits, uint32_t least, size_t count) {
  std::vector<uint32_t> best;
  for (uint32_t i = 0; i < merits.size(); ++i) {
    if (merits[i] < least) continue;
    const auto isWorse = [&](uint32_t other) { return merits[other] < merits[i]; };
    best.insert(std::find_if(best.begin(), best.end(), isWorse), i);
    if (best.size() > count) best.pop_back();
    if (best.size() == count) least = merits[best.back()];
  }
  return best;
}

}  // namespace

size_t medianRankOf(size_t pairs, MotionModel model) {
  return std::max((pairs - 1) / 2, std::min(size_t(model), pairs - 1));
}

std::optional<Matrix3> searchModel(Stream& stream, const PairSet& set, const FitOptions& options) {
  const size_t count = set.pairs.size();
  const bool byMedian = options.method == FitMethod::Lmeds;
  const std::vector<float> arrays = set.kernelArrays();
  const Buffer deviceArrays = stream.upload(std::span(arrays));
  const Buffer deviceMerits = stream.array<uint32_t>(kLargestRound);
  // Single precision cannot tell finer errors apart. The fits that follow can.
  const double threshold = clampTo(options.threshold / set.to.frame.scale, 1e-5, 1e5);
  HypothesisKernel kernel{.pairs = {deviceArrays.data<float>(), int(count)},
                          .model = options.model,
                          .seed = hashOf(options.seed, 0),
                          .medianRank = byMedian ? int(medianRankOf(count, options.model)) : -1,
                          .inverseThresholdSquared = float(1 / (threshold * threshold)),
                          .merits = deviceMerits.data<uint32_t>()};
  FitOptions searching = options;
  searching.threshold = threshold * set.to.frame.scale;
  // The fewer the pairs, the cheaper local optimisation is, and the less a raw score says.
  const size_t optimisedPerRound = byMedian ? 1 : std::clamp<size_t>(8000 / count, 1, 16);

  std::optional<RatedMap> best;
  uint32_t leastMerit = 1;
  auto needed = double(options.iterations);
  for (int64_t round = kFirstRound; double(kernel.first) < needed;
       round = std::min(4 * round, kLargestRound)) {
    kernel.count = int(std::min(double(round), needed - double(kernel.first)));
    if (!byMedian) setLeastScores(kernel, set, options, best ? best->score : 0);
    stream.run(kernel);
    const std::vector<uint32_t> merits = stream.download(kernel.merits, kernel.count);
    int repeats = 0;
    for (const uint32_t index : bestIndices(merits, leastMerit, optimisedPerRound)) {
      Hypothesis hypothesis{};
      drawHypothesis({arrays.data(), int(count)}, options.model, kernel.seed, kernel.first + index,
                     hypothesis);
      RatedMap rated = optimiseLocally(set, searching, set.inPixels(hypothesis));
      repeats += best && std::fabs(rated.score - best->score) < 0.005 * best->score;
      if (byMedian || !best || rated.score > best->score) best = std::move(rated);
      leastMerit = byMedian ? merits[index] : 1 + uint32_t(best->score * PairArrays::kFullWeight / 3);
      // The rest are likely to lead to the same map again.
      if (repeats == 3) break;
    }
    kernel.first += kernel.count;
    // LMedS finds nothing that fewer than half of the pairs support. It goes on beyond one clean sample for
    // that share, since its choice is not helped by local optimisation.
    const double share = std::max(best ? best->inlierShare : 0, byMedian ? 0.3 : 0);
    needed = std::min(double(options.iterations), samplesNeeded(share, options));
  }
  if (!best) return std::nullopt;
  return refitToInliers(set, searching, *best);
}

}  // namespace warpix
