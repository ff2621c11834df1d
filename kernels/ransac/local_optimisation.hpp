// What a RANSAC search does between two rounds, written for a team as in team.hpp. The tuning constants in
// this file are chosen values.
#pragma once

#include "kernels/ransac/search.hpp"

namespace warpix {

/// A map, and the errors under it that count.
struct ErrorLimits {
  Matrix3 map;
  /// Pairs with a larger error are left out.
  double radius;
  /// A pair's MSAC gain falls from 1 to 0 at this error.
  double threshold;
};

#include "kernels/ransac/pair_formulas.inl"

WARPIX_HD WeightedPair<double> pairAt(const PairColumns& pairs, uint32_t index) {
  return {pairs[PairColumns::FromX][index], pairs[PairColumns::FromY][index], pairs[PairColumns::ToX][index],
          pairs[PairColumns::ToY][index], pairs[PairColumns::Weight][index]};
}

/// The pairs that are near a map, or evenly spaced ones among them.
struct NearPairs {
  static constexpr int kSampled = 256;

  const uint32_t* indices;
  int listed;
  int count;

  WARPIX_HD NearPairs sample() const { return {indices, listed, minOf(listed, int(kSampled))}; }
  WARPIX_HD uint32_t operator[](int i) const {
    return indices[count == listed ? i : int64_t(i) * listed / kSampled];
  }
};

/// Sums over the near pairs: the weighted gains, and the number and the weight of those that gain anything.
using GainSums = std::array<double, 3>;

WARPIX_HD GainSums gainTerms(double gain, double weight) {
  const auto isInlier = double(gain > 0);
  return {gain * weight, isInlier, isInlier * weight};
}

/// RANSAC's stopping rule: how many samples include one without outliers, at the wanted confidence.
WARPIX_HD double requiredIterations(const RansacSearch& search, double inlierRatio) {
  const auto most = double(search.iterations);
  double clean = 1;
  for (int i = 0; i < int(search.round.model); ++i) clean *= inlierRatio;
  if (clean >= 1) return 0;
  if (1 - clean == 1 || search.confidence >= 1) return most;
  return minOf(most, std::ceil(logarithm(1 - search.confidence) / logarithm(1 - clean)));
}

/// The 1st percentile of a Poisson variable with this mean.
WARPIX_HD int poissonLowerBound(double mean) {
  if (mean > 100) return int(mean - 2.4 * std::sqrt(mean));
  int count = 0;
  double term = exponential(-mean);
  for (double below = term; below <= 0.01; below += term) term *= mean / ++count;
  return count;
}

/// The bail-out test (after Capel 2005). A hypothesis is dropped after a stage if it is unlikely to reach
/// kPartOfScore of a target: the best score so far, or the least that the allowed iterations are likely to
/// find, whichever is higher.
template <class Team>
WARPIX_HD void setBailOutScores(Team& team, RansacSearch& search) {
  constexpr double kPartOfScore = 0.4;
  HypothesisRound& round = search.round;
  team.forEach(HypothesisRound::kStages, [&](int stage) {
    if (round.medianRank >= 0 || round.stageEnd(stage) >= round.pairs.count) return;
    const double findableRatio = exponential(-logarithm(double(search.iterations)) / int(round.model));
    const double scorePerPair =
        maxOf(search.best.score, findableRatio * search.totalWeight) / round.pairs.count;
    const int count = poissonLowerBound(kPartOfScore * scorePerPair * round.stageEnd(stage));
    round.bailOutScore[stage] = count == 0 ? 0 : (count - 1) * PairArrays::kFullWeight + 1;
  });
}

/// Besides what OneThread has, its team gives:
/// - `greatest(count, valueOf)`, of unsigned 64-bit values and 0;
/// - `medianUnder(limit, count, valueOf)`, the upper one of at most NearPairs::kSampled values, or 0;
/// - `findNear(pairs, limits, indices)`, which lists them in order, and gives their number and GainSums;
/// - `gather(pairs, near)`, and `reweightedSums(gathered, limits, frame)` of their reweightedTerms.
template <class Team>
class LocalOptimiser {
 public:
  WARPIX_HD LocalOptimiser(Team& team, RansacSearch& search) : team_(team), search_(search) {}

  WARPIX_HD void finishRound() {
    HypothesisRound& round = search_.round;
    if (round.count == 0) return;
    const bool improved = optimiseBestHypotheses();
    // LMedS needs an inlier ratio of 0.5. It samples as for 0.3, to get several samples without outliers,
    // because it chooses among them before local optimisation.
    team_.forEach(1, [&](int) {
      const double needed = requiredIterations(search_, maxOf(search_.best.inlierRatio, isLmeds() ? 0.3 : 0));
      search_.roundSize = RansacSearch::roundAfter(search_.roundSize);
      round.first += round.count;
      round.count = int(clampTo(needed - double(round.first), 0.0, double(search_.roundSize)));
      round.ratedCount = 0;
    });
    if (round.count != 0 && improved) setBailOutScores(team_, search_);
    if (round.count == 0 && search_.found) refitToInliers();
  }

 private:
  /// Least squares looks only at pairs that start within this many thresholds.
  static constexpr double kNeighbourhood = 10;

  WARPIX_HD bool isLmeds() const { return search_.round.medianRank >= 0; }

  /// Whether the search has a new best model.
  WARPIX_HD bool optimiseBestHypotheses() {
    HypothesisRound& round = search_.round;
    // With fewer pairs, local optimisation is cheaper and raw scores are less reliable, so more hypotheses
    // get it. After three repeats, the rest are likely to lead to the same map again.
    const int most = isLmeds() ? 1 : clampTo(8000 / search_.pairs.count, 1, 16);
    bool improved = false;
    uint64_t bound = UINT64_MAX;
    for (int taken = 0, repeats = 0; taken < most && repeats < 3; ++taken) {
      // By the higher score, and then by the lower index.
      const uint64_t key = team_.greatest(int(round.ratedCount), [&](int i) {
        const uint64_t own = uint64_t(round.rated[i].score) << 32 | ~round.rated[i].index;
        return own <= bound ? own : 0;
      });
      if (key == 0) break;
      bound = key - 1;
      const ScoredModel scored = optimise(mapOf(~uint32_t(key)));
      repeats += search_.found && std::fabs(scored.score - search_.best.score) < 0.005 * search_.best.score;
      if (!isLmeds() && search_.found && !(scored.score > search_.best.score)) continue;
      improved = true;
      team_.forEach(1, [&](int) {
        search_.best = scored;
        search_.found = true;
        round.leastScore =
            isLmeds() ? uint32_t(key >> 32) : 1 + uint32_t(scored.score * PairArrays::kFullWeight / 3);
      });
    }
    return improved;
  }

  WARPIX_HD Matrix3 mapOf(uint32_t index) const {
    Hypothesis hypothesis = {};
    drawHypothesis(search_.round, index, hypothesis);
    Matrix3 normalised;
    WARPIX_UNROLL
    for (int i = 0; i < 9; ++i) normalised.values[i] = hypothesis.m[i];
    return search_.to.toPixels() * normalised * search_.from.fromPixels();
  }

  /// It also sets `near_`.
  WARPIX_HD ScoredModel score(const Matrix3& map) {
    const double threshold = search_.threshold;
    const auto [count, sums] =
        team_.findNear(search_.pairs, {map, kNeighbourhood * threshold, threshold}, search_.near);
    near_ = {search_.near, count, count};
    return {map, sums[0], minOf(sums[1] / search_.pairs.count, sums[2] / search_.totalWeight)};
  }

  /// One step of iteratively reweighted least squares. Gives the score that `map` had among the pairs before.
  template <class Gathered>
  WARPIX_HD double irlsStep(const Gathered& pairs, double radius, Matrix3& map) {
    const NormalSums& sums = team_.reweightedSums(pairs, {map, radius, search_.threshold}, search_.to);
    if (const auto step = gaussNewtonStep(team_, sums, search_.to, search_.round.model)) map = *step * map;
    return sums.values[NormalSums::kScore];
  }

  /// Local optimisation (LO-RANSAC; Lebeda, Matas and Chum 2012). A minimal sample's map is accurate only
  /// near that sample, so it is refitted to a subset of the pairs within a shrinking radius, for as long as
  /// the score improves.
  WARPIX_HD ScoredModel optimise(Matrix3 map) {
    constexpr int kMaxPasses = 10;
    ScoredModel best;
    for (int passes = 0;; ++passes) {
      const ScoredModel scored = score(map);
      const bool improved = passes == 0 || scored.score > best.score * 1.05 + 1;
      if (passes == 0 || scored.score > best.score) best = scored;
      if (!improved || passes == kMaxPasses) return best;
      map = bestWhileShrinking(map);
    }
  }

  WARPIX_HD Matrix3 bestWhileShrinking(Matrix3 map) {
    constexpr double kThresholds[] = {5, 3, 2, 1.5, 1};
    const auto subset = team_.gather(search_.pairs, near_.sample());
    Matrix3 chosen = map;
    double chosenScore = 0;
    WARPIX_NO_UNROLL
    for (const double thresholds : kThresholds) {
      const Matrix3 before = map;
      const double own = irlsStep(subset, thresholds * search_.threshold, map);
      if (own > chosenScore) chosen = before;
      chosenScore = maxOf(chosenScore, own);
    }
    return chosen;
  }

  /// The final fit. If the noise is near the threshold, the threshold cuts off true inliers, so the radius
  /// grows with the noise: at five median errors the biweight is nearly as efficient as least squares on
  /// Gaussian noise.
  WARPIX_HD void refitToInliers() {
    constexpr int kMaxSteps = 10;
    const double threshold = search_.threshold;
    Matrix3 map = score(search_.best.map).map;
    const auto all = team_.gather(search_.pairs, near_);
    const NearPairs subset = near_.sample();
    for (int step = 0; step < kMaxSteps; ++step) {
      const double noise = std::sqrt(team_.medianUnder(threshold * threshold, subset.count, [&](int i) {
        const WeightedPair<double> pair = pairAt(search_.pairs, subset[i]);
        return squaredDistance(map.apply({pair.fromX, pair.fromY}), {pair.toX, pair.toY});
      }));
      const Matrix3 before = map;
      irlsStep(all, maxOf(threshold, 5 * noise), map);
      const double tolerance = 0.02 * noise + 1e-12 * search_.extent;
      const auto moves = [&](int i) {
        const WeightedPair<double> pair = pairAt(search_.pairs, subset[i]);
        const Point from{pair.fromX, pair.fromY};
        return uint64_t(!(squaredDistance(before.apply(from), map.apply(from)) <= tolerance * tolerance));
      };
      if (team_.greatest(subset.count, moves) == 0) break;
    }
    team_.forEach(1, [&](int) { search_.best.map = map; });
  }

  Team& team_;
  RansacSearch& search_;
  NearPairs near_ = {};
};

}  // namespace warpix
