// The hypotheses of RANSAC and LMedS: minimal samples of point pairs, their solutions and their scores.
#pragma once

#include "kernels/common/hash.hpp"
#include "kernels/ransac/normal_equations.hpp"

namespace warpix {

/// Five arrays of `padded()` floats, one after another. Coordinates are normalised to about [-1, 1].
struct PairArrays {
  enum Array { X1, Y1, X2, Y2, Weight, kArrays };
  /// A multiple of every vector width. Padding has zero weight.
  static constexpr int kPadding = 32;
  /// The weight of a pair that shares no point with another.
  static constexpr int kFullWeight = 255;
  /// Scores then fit 31 bits.
  static constexpr int kMaxCount = 1 << 23;

  const float* values = nullptr;
  int count = 0;

  WARPIX_HD int padded() const { return roundUpTo(count, kPadding); }
  WARPIX_HD const float* operator[](Array array) const { return values + array * padded(); }
};

/// Row-major, and scaled so that the sample has a positive homogeneous coordinate.
struct Hypothesis {
  float m[9];
};

struct RatedHypothesis {
  uint32_t index;
  /// Higher is better.
  uint32_t score;
};

/// Hypothesis `first + index` depends on the seed and its number alone. It is listed, in any order, unless
/// its sample is degenerate, it is abandoned, or its score is under `leastScore`.
struct HypothesisRound {
  /// Stage `s` of scoring ends after `kFirstStage << s` pairs, and the last stage after all of them.
  static constexpr int kFirstStage = 256;
  static constexpr int kStages = 6;

  PairArrays pairs;
  MotionModel model = MotionModel::Homography;
  uint64_t seed = 0;
  uint64_t first = 0;
  int count = 0;
  /// If not negative, the score is scoreOfMedian of the squared error of this rank. Otherwise it is the sum
  /// of pairScore.
  int medianRank = -1;
  float inverseThresholdSquared = 1;
  /// The bail-out test: a hypothesis is abandoned if its score is below this at the end of a stage.
  int bailOutScore[kStages] = {};
  /// Positive.
  uint32_t leastScore = 1;
  /// With room for all. The count starts at zero.
  RatedHypothesis* rated = nullptr;
  uint32_t ratedCount = 0;

  WARPIX_HD void rate(int index, uint32_t score) {
    if (score < leastScore) return;
#ifdef __CUDA_ARCH__
    rated[atomicAdd(&ratedCount, 1)] = {uint32_t(index), score};
#else
    rated[__atomic_fetch_add(&ratedCount, 1, __ATOMIC_RELAXED)] = {uint32_t(index), score};
#endif
  }

  WARPIX_HD int stageEnd(int stage) const {
    return stage == kStages - 1 ? pairs.padded() : minOf(kFirstStage << stage, pairs.padded());
  }
};

/// Stands for the squared error of a pair beyond the horizon, or too far off to matter.
constexpr float kFarError = 1e30F;

/// The bits of floats that are not negative order as the floats do.
WARPIX_HD uint32_t scoreOfMedian(uint32_t squaredErrorBits) { return ~squaredErrorBits; }

#include "kernels/ransac/hypotheses_formulas.inl"

/// Smaller lengths and areas, in normalised coordinates, make a sample degenerate. A chosen value, near the
/// rounding error of floats.
constexpr float kDegenerateSize = 1e-6F;

/// One side of a minimal sample.
struct SamplePoints {
  float x[4];
  float y[4];

  /// Twice the signed area of a triangle.
  WARPIX_HD float area(int a, int b, int c) const {
    return (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a]);
  }
};

/// The map that sends corner i of the first triangle of `from` to that of `to`, at the homogeneous depth
/// `depths[i]`: the sum of each target times the barycentric coordinate of its source.
WARPIX_HD Hypothesis mapOfTriangle(const SamplePoints& from, const SamplePoints& to,
                                   const float (&depths)[3]) {
  const float inverseArea = 1.0F / from.area(0, 1, 2);
  Hypothesis map = {};
  WARPIX_UNROLL
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    const float a = from.y[j] - from.y[k];
    const float b = from.x[k] - from.x[j];
    const float side[3] = {a, b, -(a * from.x[j] + b * from.y[j])};
    WARPIX_UNROLL
    for (int column = 0; column < 3; ++column) {
      const float term = side[column] * (depths[i] * inverseArea);
      map.m[column] += to.x[i] * term;
      map.m[3 + column] += to.y[i] * term;
      map.m[6 + column] += term;
    }
  }
  return map;
}

/// The four-point solver. The fourth pair gives the depths of the other three, as ratios of areas. A sample
/// fails the cheirality test if a depth is not positive: the horizon would lie between its points.
WARPIX_HD bool solveHomography(const SamplePoints& from, const SamplePoints& to, Hypothesis& map) {
  const float source[4] = {from.area(3, 1, 2), from.area(0, 3, 2), from.area(0, 1, 3), from.area(0, 1, 2)};
  const float target[4] = {to.area(3, 1, 2), to.area(0, 3, 2), to.area(0, 1, 3), to.area(0, 1, 2)};
  bool usable = true;
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) {
    usable &= minOf(std::fabs(source[i]), std::fabs(target[i])) > kDegenerateSize;
    usable &= (source[i] * target[i] > 0) == (source[3] * target[3] > 0);
  }
  if (!usable) return false;
  const float scale = source[3] / target[3];
  const float depths[3] = {target[0] / source[0] * scale, target[1] / source[1] * scale,
                           target[2] / source[2] * scale};
  map = mapOfTriangle(from, to, depths);
  return true;
}

WARPIX_HD bool solveAffine(const SamplePoints& from, const SamplePoints& to, Hypothesis& map) {
  if (!(minOf(std::fabs(from.area(0, 1, 2)), std::fabs(to.area(0, 1, 2))) > kDegenerateSize)) return false;
  const float depths[3] = {1, 1, 1};
  map = mapOfTriangle(from, to, depths);
  map.m[6] = map.m[7] = 0;
  map.m[8] = 1;
  return true;
}

/// Multiplies by the complex number (a, b), then shifts the first point onto its partner.
WARPIX_HD Hypothesis similarityThroughFirstPair(const SamplePoints& from, const SamplePoints& to, float a,
                                                float b) {
  return {{a, -b, to.x[0] - (a * from.x[0] - b * from.y[0]), b, a, to.y[0] - (b * from.x[0] + a * from.y[0]),
           0, 0, 1}};
}

WARPIX_HD bool solveSimilarity(const SamplePoints& from, const SamplePoints& to, Hypothesis& map) {
  const float x = from.x[1] - from.x[0];
  const float y = from.y[1] - from.y[0];
  const float u = to.x[1] - to.x[0];
  const float v = to.y[1] - to.y[0];
  const float squaredLength = x * x + y * y;
  if (!(minOf(squaredLength, u * u + v * v) > kDegenerateSize * kDegenerateSize)) return false;
  map =
      similarityThroughFirstPair(from, to, (u * x + v * y) / squaredLength, (v * x - u * y) / squaredLength);
  return true;
}

/// False if the sample is degenerate, as it is when a pair is drawn twice.
WARPIX_HD bool drawHypothesis(const HypothesisRound& round, uint32_t index, Hypothesis& map) {
  const PairArrays pairs = round.pairs;
  const MotionModel model = round.model;
  const uint64_t number = round.first + index;
  const uint64_t bits[2] = {hashOf(round.seed, 2 * number), hashOf(round.seed, 2 * number + 1)};
  SamplePoints from;
  SamplePoints to;
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) {
    const auto pair = int(uint64_t(uint32_t(bits[i / 2] >> (i % 2 * 32))) * uint32_t(pairs.count) >> 32);
    from.x[i] = pairs[PairArrays::X1][pair];
    from.y[i] = pairs[PairArrays::Y1][pair];
    to.x[i] = pairs[PairArrays::X2][pair];
    to.y[i] = pairs[PairArrays::Y2][pair];
  }
  if (model == MotionModel::Homography) return solveHomography(from, to, map);
  if (model == MotionModel::Affine) return solveAffine(from, to, map);
  if (model == MotionModel::Similarity) return solveSimilarity(from, to, map);
  map = similarityThroughFirstPair(from, to, 1, 0);
  return true;
}

}  // namespace warpix
