#include "vision/estimation/ransac.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/common/elementary.hpp"
#include "vision/estimation/hypothesis_rounds.hpp"

namespace warpix {
namespace {

/// Hypotheses are scored in rounds that grow fourfold, with the same sizes on every device. These and the
/// other tuning constants in this file are chosen values.
constexpr int64_t kFirstRound = 256;
constexpr int64_t kLargestRound = 16384;

/// Least squares looks only at pairs that start within this many thresholds.
constexpr double kNeighbourhood = 10;

/// A map, and the pairs whose error under it is within kNeighbourhood thresholds.
struct ScoredModel {
  Matrix3 map;
  std::vector<uint32_t> near;
  /// The MSAC score, in which a perfect pair counts 1.
  double score = 0;
  /// The probability that a sampled pair is an inlier, with many-to-one matches discounted.
  double inlierRatio = 0;
};

PairColumns columnsOf(const PairSet& set, const std::vector<uint32_t>& indices) {
  PairColumns columns(indices.size());
  for (size_t i = 0; const size_t index : indices) {
    const auto& [from, to] = set.pairs[index];
    columns[PairColumns::FromX][i] = from.x;
    columns[PairColumns::FromY][i] = from.y;
    columns[PairColumns::ToX][i] = to.x;
    columns[PairColumns::ToY][i] = to.y;
    columns[PairColumns::Weight][i++] = set.weights[index];
  }
  return columns;
}

/// `all` are the set's pairs.
ScoredModel scoreModel(const PairSet& set, const PairColumns& all, double threshold, const Matrix3& map) {
  NearPairs near = nearPairsOf(all, {map.values.data(), kNeighbourhood * threshold, threshold});
  return {map, std::move(near.indices), near.score,
          std::min(near.inliers / double(set.pairs.size()), near.inlierWeight / set.totalWeight)};
}

/// One step of iteratively reweighted least squares, with Tukey's biweight cut off at `radius`. Returns the
/// score that `map` had among `pairs` before the step.
double irlsStep(const PairColumns& pairs, double radius, const PairSet& set, const FitOptions& options,
                Matrix3& map) {
  const Normalisation& frame = set.to.frame;
  const auto [sums, score] = reweightedSumsOf(pairs, {map.values.data(), radius, options.threshold},
                                              frame.centre.x, frame.centre.y, frame.scale);
  if (const auto step = GaussNewtonStep(frame, sums).solve(options.model)) map = *step * map;
  return score;
}

/// Up to 256 evenly spaced pairs. Only the final fit uses all.
std::vector<uint32_t> subsample(const std::vector<uint32_t>& pairs) {
  constexpr size_t kMost = 256;
  if (pairs.size() <= kMost) return pairs;
  std::vector<uint32_t> subset(kMost);
  for (size_t i = 0; i < kMost; ++i) subset[i] = pairs[i * pairs.size() / kMost];
  return subset;
}

/// Local optimisation (LO-RANSAC; Lebeda, Matas and Chum 2012). A minimal sample's map is accurate only near
/// that sample, so it is refitted to a subset of the pairs within a shrinking radius, for as long as the
/// score improves.
ScoredModel optimiseLocally(const PairSet& set, const PairColumns& all, const FitOptions& options,
                            const Matrix3& start) {
  constexpr int kMaxPasses = 10;
  ScoredModel best = scoreModel(set, all, options.threshold, start);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    const PairColumns subset = columnsOf(set, subsample(best.near));
    Matrix3 map = best.map;
    Matrix3 chosen = map;
    double chosenScore = 0;
    for (const double thresholds : {5.0, 3.0, 2.0, 1.5, 1.0}) {
      const Matrix3 before = map;
      const double score = irlsStep(subset, thresholds * options.threshold, set, options, map);
      if (score > chosenScore) chosen = before;
      chosenScore = std::max(chosenScore, score);
    }
    ScoredModel scored = scoreModel(set, all, options.threshold, chosen);
    const bool improved = scored.score > best.score * 1.05 + 1;
    if (scored.score > best.score) best = std::move(scored);
    if (!improved) break;
  }
  return best;
}

/// The final fit. If the noise is near the threshold, the threshold cuts off true inliers, so the radius
/// grows with the noise: at five median errors the biweight is nearly as efficient as least squares on
/// Gaussian noise.
Matrix3 refitToInliers(const PairSet& set, const FitOptions& options, const ScoredModel& start) {
  constexpr int kMaxSteps = 10;
  Matrix3 map = start.map;
  const PairColumns near = columnsOf(set, start.near);
  const std::vector<uint32_t> subset = subsample(start.near);
  std::vector<double> errors;
  for (int step = 0; step < kMaxSteps; ++step) {
    errors.clear();
    for (const uint32_t i : subset) {
      const double squaredError = squaredDistance(map.apply(set.pairs[i].from), set.pairs[i].to);
      if (squaredError < options.threshold * options.threshold) errors.push_back(squaredError);
    }
    const auto median = errors.begin() + ptrdiff_t(errors.size() / 2);
    std::nth_element(errors.begin(), median, errors.end());
    const double noise = errors.empty() ? 0 : std::sqrt(*median);
    const Matrix3 before = map;
    irlsStep(near, std::max(options.threshold, 5 * noise), set, options, map);
    const double tolerance = 0.02 * noise + 1e-12 * set.to.extent;
    const auto converged = [&](uint32_t i) {
      return squaredDistance(before.apply(set.pairs[i].from), map.apply(set.pairs[i].from)) <=
             tolerance * tolerance;
    };
    if (std::all_of(subset.begin(), subset.end(), converged)) break;
  }
  return map;
}

/// RANSAC's stopping rule: how many samples include one without outliers, at the wanted confidence.
double requiredIterations(double inlierRatio, const FitOptions& options) {
  double clean = 1;
  for (int i = 0; i < int(options.model); ++i) clean *= inlierRatio;
  if (clean >= 1) return 0;
  if (1 - clean == 1 || options.confidence >= 1) return double(options.iterations);
  return std::ceil(logarithm(1 - options.confidence) / logarithm(1 - clean));
}

/// The 1st percentile of a Poisson variable with this mean.
int poissonLowerBound(double mean) {
  if (mean > 100) return int(mean - 2.4 * std::sqrt(mean));
  int count = 0;
  double term = exponential(-mean);
  for (double below = term; below <= 0.01; below += term) term *= mean / ++count;
  return count;
}

/// The bail-out test (after Capel 2005). A hypothesis is dropped after a stage if it is unlikely to reach
/// kPartOfScore of a target: the best score so far, or the least that the allowed iterations are likely to
/// find, whichever is higher.
void setBailOutScores(HypothesisKernel& kernel, const PairSet& set, const FitOptions& options,
                      double bestScore) {
  constexpr double kPartOfScore = 0.4;
  const double findableRatio = exponential(-logarithm(double(options.iterations)) / int(options.model));
  const double scorePerPair = std::max(bestScore, findableRatio * set.totalWeight) / kernel.pairs.count;
  for (int stage = 0; kernel.stageEnd(stage) < kernel.pairs.count; ++stage) {
    const int count = poissonLowerBound(kPartOfScore * scorePerPair * kernel.stageEnd(stage));
    kernel.bailOutScore[stage] = count == 0 ? 0 : (count - 1) * PairArrays::kFullWeight + 1;
  }
}

}  // namespace

size_t medianRankOf(size_t pairs, MotionModel model) {
  return std::max((pairs - 1) / 2, std::min(size_t(model), pairs - 1));
}

std::optional<Matrix3> ransac(Stream& stream, const PairSet& set, const FitOptions& options) {
  const size_t count = set.pairs.size();
  const bool lmeds = options.method == FitMethod::Lmeds;
  const std::vector<float> arrays = set.kernelArrays();
  const PairArrays pairs{arrays.data(), int(count)};
  HypothesisRounds rounds(stream, pairs);
  std::vector<uint32_t> everyIndex(count);
  std::iota(everyIndex.begin(), everyIndex.end(), 0);
  const PairColumns all = columnsOf(set, everyIndex);
  // Single precision cannot tell finer errors apart. The fits that follow can.
  const double threshold = clampTo(options.threshold / set.to.frame.scale, 1e-5, 1e5);
  HypothesisKernel kernel{.pairs = pairs,
                          .model = options.model,
                          .seed = hashOf(options.seed, 0),
                          .medianRank = lmeds ? int(medianRankOf(count, options.model)) : -1,
                          .inverseThresholdSquared = float(1 / (threshold * threshold))};
  FitOptions searching = options;
  searching.threshold = threshold * set.to.frame.scale;
  // With fewer pairs, local optimisation is cheaper and raw scores are less reliable, so more hypotheses get
  // it.
  const size_t optimisedPerRound = lmeds ? 1 : std::clamp<size_t>(8000 / count, 1, 16);

  std::optional<ScoredModel> best;
  auto needed = double(options.iterations);
  for (int64_t round = kFirstRound; double(kernel.first) < needed;
       round = std::min(4 * round, kLargestRound)) {
    kernel.count = int(std::min(double(round), needed - double(kernel.first)));
    if (!lmeds) setBailOutScores(kernel, set, options, best ? best->score : 0);
    int repeats = 0;
    for (const auto [index, score] : rounds.best(kernel, optimisedPerRound, uint64_t(needed))) {
      Hypothesis hypothesis{};
      drawHypothesis(pairs, options.model, kernel.seed, kernel.first + index, hypothesis);
      ScoredModel scored = optimiseLocally(set, all, searching, set.inPixels(hypothesis));
      repeats += best && std::fabs(scored.score - best->score) < 0.005 * best->score;
      if (lmeds || !best || scored.score > best->score) best = std::move(scored);
      kernel.leastScore = lmeds ? score : 1 + uint32_t(best->score * PairArrays::kFullWeight / 3);
      // The rest are likely to lead to the same map again.
      if (repeats == 3) break;
    }
    kernel.first += kernel.count;
    // LMedS needs an inlier ratio of 0.5. It samples as for 0.3, to get several samples without outliers,
    // because it chooses among them before local optimisation.
    const double share = std::max(best ? best->inlierRatio : 0, lmeds ? 0.3 : 0);
    needed = std::min(double(options.iterations), requiredIterations(share, options));
  }
  if (!best) return std::nullopt;
  return refitToInliers(set, searching, *best);
}

}  // namespace warpix
