#include "kernels/ransac/least_squares.hpp"

#include <algorithm>
#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ransac/least_squares.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<double, 8> kPairLanes;
constexpr size_t kPairsAtOnce = hn::MaxLanes(kPairLanes);
using PairValues = hn::Vec<decltype(kPairLanes)>;

HWY_INLINE PairValues valuesAt(const PairColumns& pairs, PairColumns::Column column, size_t first) {
  return hn::LoadU(kPairLanes, pairs[column] + first);
}

/// One homogeneous coordinate of the images of some pairs.
HWY_INLINE PairValues mappedAt(const PairColumns& pairs, const double* row, size_t first) {
  return valuesAt(pairs, PairColumns::FromX, first) * row[0] +
         valuesAt(pairs, PairColumns::FromY, first) * row[1] + row[2];
}

HWY_INLINE PairValues msacGains(PairValues squaredErrors, double radius) {
  const PairValues gains = 1.0 - squaredErrors / (radius * radius);
  return hn::IfThenElseZero(gains > hn::Zero(kPairLanes), gains);
}

/// What a block of pairs adds to the sums. It is all zeros for a pair that is left out.
struct PairTerms {
  static constexpr size_t kPairs = 64;
  /// The distinct elements of the first Kronecker factor, the weighted residuals, and the part of the score.
  enum Factor { Xx, Xw, Yw, Ww, ResidualX, ResidualY, ResidualW, Score, kFactors };

  double u[kPairs];
  double v[kPairs];
  double factors[kFactors][kPairs];
};

/// Adds each factor times u u, u v, u, v v, v and 1. The lanes take different sums, so each keeps its order.
HWY_INLINE void addTerms(const PairTerms& terms, size_t count, double (&sums)[PairTerms::kFactors][8]) {
  // Which of 1, u and v each of the two parts of a product is.
  static constexpr double kParts[2][8] = {{1, 1, 1, 2, 2, 0}, {1, 2, 0, 2, 0, 0}};
  const PairValues one = hn::Set(kPairLanes, 1);
  for (size_t lane = 0; lane < 6; lane += kPairsAtOnce) {
    PairValues totals[PairTerms::kFactors];
    for (int f = 0; f < PairTerms::kFactors; ++f) totals[f] = hn::LoadU(kPairLanes, sums[f] + lane);
    const PairValues parts[2] = {hn::LoadU(kPairLanes, kParts[0] + lane),
                                 hn::LoadU(kPairLanes, kParts[1] + lane)};
    for (size_t i = 0; i < count; ++i) {
      const auto partOf = [&](PairValues which) HWY_ATTR {
        return hn::IfThenElse(which == one, hn::Set(kPairLanes, terms.u[i]),
                              hn::IfThenElse(which > one, hn::Set(kPairLanes, terms.v[i]), one));
      };
      const PairValues products = partOf(parts[0]) * partOf(parts[1]);
      WARPIX_UNROLL
      for (int f = 0; f < PairTerms::kFactors; ++f) totals[f] = totals[f] + products * terms.factors[f][i];
    }
    for (int f = 0; f < PairTerms::kFactors; ++f) hn::StoreU(totals[f], kPairLanes, sums[f] + lane);
  }
}

}  // namespace

NearPairs findNearPairs(const PairColumns& pairs, const ErrorLimits& limits) {
  // The first loop has no branch that is hard to predict.
  std::vector<uint32_t> indices(pairs.size() + kPairsAtOnce);
  const auto gains = std::make_unique_for_overwrite<double[]>(pairs.size() + kPairsAtOnce);
  size_t count = 0;
  for (size_t first = 0; first < pairs.size(); first += kPairsAtOnce) {
    const PairValues depth = mappedAt(pairs, limits.map + 6, first);
    const PairValues dx =
        mappedAt(pairs, limits.map, first) - valuesAt(pairs, PairColumns::ToX, first) * depth;
    const PairValues dy =
        mappedAt(pairs, limits.map + 3, first) - valuesAt(pairs, PairColumns::ToY, first) * depth;
    const PairValues squares = dx * dx + dy * dy;
    const auto near = hn::And(squares < depth * (limits.radius * limits.radius) * hn::Abs(depth),
                              hn::FirstN(kPairLanes, std::min(pairs.size() - first, kPairsAtOnce)));
    uint8_t bits[8];
    hn::StoreMaskBits(kPairLanes, near, bits);
    hn::CompressStore(msacGains(squares / (depth * depth), limits.threshold), near, kPairLanes,
                      &gains[count]);
    WARPIX_UNROLL
    for (size_t lane = 0; lane < kPairsAtOnce; ++lane) {
      indices[count] = uint32_t(first + lane);
      count += bits[0] >> lane & 1;
    }
  }
  indices.resize(count);
  double score = 0, inliers = 0, inlierWeight = 0;
  for (size_t i = 0; i < count; ++i) {
    const double weight = pairs[PairColumns::Weight][indices[i]];
    const auto isInlier = double(gains[i] > 0);
    score += gains[i] * weight;
    inliers += isInlier;
    inlierWeight += isInlier * weight;
  }
  return {std::move(indices), score, inliers, inlierWeight};
}

/// The terms are those of GaussNewtonStep::add, for errors that are alike in every direction.
ReweightedSums sumReweighted(const PairColumns& pairs, const ErrorLimits& limits, double centreX,
                             double centreY, double scale) {
  using Terms = PairTerms;
  double sums[Terms::kFactors][8] = {};
  Terms terms;
  for (size_t block = 0; block < pairs.size(); block += Terms::kPairs) {
    const size_t count = std::min(Terms::kPairs, pairs.size() - block);
    for (size_t i = 0, first = block; i < count; i += kPairsAtOnce, first += kPairsAtOnce) {
      const PairValues depth = mappedAt(pairs, limits.map + 6, first);
      const PairValues x = mappedAt(pairs, limits.map, first) / depth;
      const PairValues y = mappedAt(pairs, limits.map + 3, first) / depth;
      const PairValues dx = valuesAt(pairs, PairColumns::ToX, first) - x;
      const PairValues dy = valuesAt(pairs, PairColumns::ToY, first) - y;
      const PairValues squaredErrors = dx * dx + dy * dy;
      const auto counts = squaredErrors < hn::Set(kPairLanes, limits.radius * limits.radius);
      const auto store = [&](PairValues values, double* to)
                             HWY_ATTR { hn::StoreU(hn::IfThenElseZero(counts, values), kPairLanes, to + i); };
      const PairValues votes = valuesAt(pairs, PairColumns::Weight, first);
      const PairValues gains = msacGains(squaredErrors, limits.radius);
      const PairValues weight = votes * gains * gains;
      const PairValues u = (x - centreX) * (1 / scale);
      const PairValues v = (y - centreY) * (1 / scale);
      store(u, terms.u);
      store(v, terms.v);
      store(weight, terms.factors[Terms::Xx]);
      store(hn::Neg(weight * u), terms.factors[Terms::Xw]);
      store(hn::Neg(weight * v), terms.factors[Terms::Yw]);
      store(weight * u * u + weight * v * v, terms.factors[Terms::Ww]);
      store(weight * dx, terms.factors[Terms::ResidualX]);
      store(weight * dy, terms.factors[Terms::ResidualY]);
      store(hn::Neg(weight * dx * u + weight * dy * v), terms.factors[Terms::ResidualW]);
      store(votes * msacGains(squaredErrors, limits.threshold), terms.factors[Terms::Score]);
    }
    addTerms(terms, count, sums);
  }
  ReweightedSums result{.score = sums[Terms::Score][5]};
  for (const auto& [row, factor] :
       {std::pair(0, Terms::Xx), {2, Terms::Xw}, {3, Terms::Xx}, {4, Terms::Yw}, {5, Terms::Ww}})
    std::copy_n(sums[factor], 6, result.sums.products[row]);
  constexpr int kLinearProducts[3] = {2, 4, 5};
  for (int i = 0; i < 9; ++i)
    result.sums.gradient[i] = sums[Terms::ResidualX + i / 3][kLinearProducts[i % 3]];
  return result;
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(findNearPairs);
HWY_EXPORT(sumReweighted);

NearPairs nearPairsOf(const PairColumns& pairs, const ErrorLimits& limits) {
  return HWY_DYNAMIC_DISPATCH(findNearPairs)(pairs, limits);
}

ReweightedSums reweightedSumsOf(const PairColumns& pairs, const ErrorLimits& limits, double centreX,
                                double centreY, double scale) {
  return HWY_DYNAMIC_DISPATCH(sumReweighted)(pairs, limits, centreX, centreY, scale);
}

}  // namespace warpix
#endif
