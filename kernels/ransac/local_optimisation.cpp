#include "kernels/ransac/local_optimisation.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "core/buffer.hpp"
#include "kernels/ransac/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ransac/local_optimisation.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

namespace pair_lanes {
#include "kernels/ransac/normal_formulas.inl"
#include "kernels/ransac/pair_formulas.inl"
}  // namespace pair_lanes

constexpr hn::CappedTag<double, 8> kPairLanes;
constexpr int kPairsAtOnce = int(hn::MaxLanes(kPairLanes));
using PairValues = hn::Vec<decltype(kPairLanes)>;

HWY_INLINE pair_lanes::WeightedPair<PairValues> pairsFrom(const PairColumns& pairs, int first) {
  const auto at = [&](PairColumns::Column column)
                      HWY_ATTR { return hn::LoadU(kPairLanes, pairs[column] + first); };
  return {at(PairColumns::FromX), at(PairColumns::FromY), at(PairColumns::ToX), at(PairColumns::ToY),
          at(PairColumns::Weight)};
}

/// The PointTerms of a block of pairs.
struct PairTerms {
  static constexpr int kPairs = 64;

  double u[kPairs];
  double v[kPairs];
  double factors[NormalSums::kFactors][kPairs];
};

/// Adds each factor times each monomial. The lanes take different sums, so each keeps its order.
HWY_INLINE void addTerms(const PairTerms& terms, int count, double (&sums)[NormalSums::kFactors][8]) {
  // Which of 1, u and v each of the two parts of a monomial is.
  static constexpr double kParts[2][8] = {{1, 1, 1, 2, 2, 0}, {1, 2, 0, 2, 0, 0}};
  const PairValues one = hn::Set(kPairLanes, 1);
  for (int lane = 0; lane < NormalSums::kMonomials; lane += kPairsAtOnce) {
    PairValues totals[NormalSums::kFactors];
    for (int f = 0; f < NormalSums::kFactors; ++f) totals[f] = hn::LoadU(kPairLanes, sums[f] + lane);
    const PairValues parts[2] = {hn::LoadU(kPairLanes, kParts[0] + lane),
                                 hn::LoadU(kPairLanes, kParts[1] + lane)};
    for (int i = 0; i < count; ++i) {
      const auto partOf = [&](PairValues which) HWY_ATTR {
        return hn::IfThenElse(which == one, hn::Set(kPairLanes, terms.u[i]),
                              hn::IfThenElse(which > one, hn::Set(kPairLanes, terms.v[i]), one));
      };
      const PairValues monomials = partOf(parts[0]) * partOf(parts[1]);
      WARPIX_UNROLL
      for (int f = 0; f < NormalSums::kFactors; ++f) totals[f] = totals[f] + monomials * terms.factors[f][i];
    }
    for (int f = 0; f < NormalSums::kFactors; ++f) hn::StoreU(totals[f], kPairLanes, sums[f] + lane);
  }
}

}  // namespace

std::pair<int, GainSums> findNearPairs(const PairColumns& pairs, const ErrorLimits& limits,
                                       uint32_t* indices) {
  // The first loop has no branch that is hard to predict.
  const auto gains = std::make_unique_for_overwrite<double[]>(pairs.count);
  const PairValues zero = hn::Zero(kPairLanes);
  int count = 0;
  for (int first = 0; first < pairs.count; first += kPairsAtOnce) {
    double own[kPairsAtOnce];
    hn::StoreU(pair_lanes::gainIfNear(pairsFrom(pairs, first), limits, zero), kPairLanes, own);
    for (int lane = 0; lane < std::min(pairs.count - first, kPairsAtOnce); ++lane) {
      indices[count] = uint32_t(first + lane);
      gains[count] = own[lane];
      count += int(own[lane] >= 0);
    }
  }
  return {count, OneThread::sum(count, GainSums(), [&](int i) {
            return gainTerms(gains[i], pairs[PairColumns::Weight][indices[i]]);
          })};
}

NormalSums sumReweighted(const PairColumns& pairs, const ErrorLimits& limits, const Normalisation& frame) {
  double sums[NormalSums::kFactors][8] = {};
  PairTerms terms;
  for (int block = 0; block < pairs.count; block += PairTerms::kPairs) {
    const int count = std::min(PairTerms::kPairs, pairs.count - block);
    for (int i = 0; i < count; i += kPairsAtOnce) {
      const auto own =
          pair_lanes::reweightedTerms(pairsFrom(pairs, block + i), limits, frame, hn::Zero(kPairLanes));
      hn::StoreU(own.u, kPairLanes, terms.u + i);
      hn::StoreU(own.v, kPairLanes, terms.v + i);
      WARPIX_UNROLL
      for (int f = 0; f < NormalSums::kFactors; ++f)
        hn::StoreU(own.factors[f], kPairLanes, terms.factors[f] + i);
    }
    addTerms(terms, count, sums);
  }
  NormalSums result;
  for (int sum = 0; sum < NormalSums::kCount; ++sum)
    result.values[sum] = sums[NormalSums::factorOf(sum)][NormalSums::monomialOf(sum)];
  return result;
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(findNearPairs);
HWY_EXPORT(sumReweighted);

namespace {

class PairThread : public OneThread {
 public:
  struct Gathered {
    Buffer memory;
    int count;
  };

  template <class ValueOf>
  static uint64_t greatest(int count, const ValueOf& valueOf) {
    uint64_t result = 0;
    for (int i = 0; i < count; ++i) result = std::max<uint64_t>(result, valueOf(i));
    return result;
  }

  template <class ValueOf>
  static double medianUnder(double limit, int count, const ValueOf& valueOf) {
    std::vector<double> values;
    for (int i = 0; i < count; ++i) {
      if (const double value = valueOf(i); value < limit) values.push_back(value);
    }
    if (values.empty()) return 0;
    const auto median = values.begin() + ptrdiff_t(values.size() / 2);
    std::nth_element(values.begin(), median, values.end());
    return *median;
  }

  static std::pair<int, GainSums> findNear(const PairColumns& pairs, const ErrorLimits& limits,
                                           uint32_t* indices) {
    return HWY_DYNAMIC_DISPATCH(findNearPairs)(pairs, limits, indices);
  }

  static Gathered gather(const PairColumns& pairs, const NearPairs& near) {
    Buffer memory(sizeof(double) * PairColumns::kColumns * near.count);
    auto* values = memory.data<double>();
    for (int i = 0; i < near.count; ++i) {
      const uint32_t index = near[i];
      for (int column = 0; column < PairColumns::kColumns; ++column)
        values[column * near.count + i] = pairs[PairColumns::Column(column)][index];
    }
    return {std::move(memory), near.count};
  }

  static NormalSums reweightedSums(const Gathered& pairs, const ErrorLimits& limits,
                                   const Normalisation& frame) {
    return HWY_DYNAMIC_DISPATCH(sumReweighted)({pairs.memory.data<double>(), pairs.count}, limits, frame);
  }
};

}  // namespace

void planFirstRound(RansacSearch& search) {
  search.round.count = int(clampTo<int64_t>(search.iterations, 0, search.roundSize));
  OneThread thread;
  setBailOutScores(thread, search);
}

void launch(const LocalOptimisationKernel& kernel, ThreadPool& /*threads*/) {
  PairThread thread;
  for (int i = 0; i < kernel.count; ++i) LocalOptimiser(thread, kernel.searches[i]).finishRound();
}

}  // namespace warpix
#endif
