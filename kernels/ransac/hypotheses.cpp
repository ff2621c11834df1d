#include <algorithm>
#include <vector>

#include "core/thread_pool.hpp"
#include "kernels/ransac/search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ransac/hypotheses.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

namespace lanes {
#include "kernels/ransac/hypotheses_formulas.inl"
}

HWY_INLINE Floats errorsAt(const PairArrays& pairs, const Hypothesis& map, int i) {
  return lanes::squaredTransferError(
      map, hn::LoadU(kFloats, pairs[PairArrays::X1] + i), hn::LoadU(kFloats, pairs[PairArrays::Y1] + i),
      hn::LoadU(kFloats, pairs[PairArrays::X2] + i), hn::LoadU(kFloats, pairs[PairArrays::Y2] + i),
      hn::Set(kFloats, kFarError));
}

uint32_t scoreOf(const HypothesisRound& round, const Hypothesis& map) {
  Ints sums = hn::Zero(kInts);
  int score = 0;
  for (int stage = 0, i = 0; i < round.pairs.padded(); ++stage) {
    for (const int end = round.stageEnd(stage); i < end; i += kLanes) {
      const Floats weights = hn::LoadU(kFloats, round.pairs[PairArrays::Weight] + i);
      sums += hn::ConvertTo(kInts, lanes::pairScore(errorsAt(round.pairs, map, i), weights,
                                                    round.inverseThresholdSquared, hn::Zero(kFloats)));
    }
    score = hn::GetLane(hn::SumOfLanes(kInts, sums));
    if (score < round.bailOutScore[stage]) return 0;
  }
  return score;
}

uint32_t lmedsScoreOf(const HypothesisRound& round, const Hypothesis& map, std::vector<float>& errors) {
  errors.resize(round.pairs.padded());
  for (int i = 0; i < round.pairs.padded(); i += kLanes)
    hn::StoreU(errorsAt(round.pairs, map, i), kFloats, errors.data() + i);
  // The leading bits narrow the search to a few errors, without a branch that is hard to predict.
  constexpr int kShift = 21;
  int counts[1 << (31 - kShift)] = {};
  for (int i = 0; i < round.pairs.count; ++i) ++counts[bitCast<uint32_t>(errors[i]) >> kShift];
  uint32_t leadingBits = 0;
  int rank = round.medianRank;
  for (; rank >= counts[leadingBits]; ++leadingBits) rank -= counts[leadingBits];
  for (int i = 0, kept = 0; i < round.pairs.count; ++i) {
    const float error = errors[i];
    errors[kept] = error;
    kept += bitCast<uint32_t>(error) >> kShift == leadingBits;
  }
  std::nth_element(errors.begin(), errors.begin() + rank, errors.begin() + counts[leadingBits]);
  return scoreOfMedian(bitCast<uint32_t>(errors[rank]));
}

}  // namespace

void rateHypotheses(HypothesisRound& round, int begin, int end) {
  std::vector<float> errors;
  for (int i = begin; i < end; ++i) {
    Hypothesis map;
    if (drawHypothesis(round, i, map))
      round.rate(i, round.medianRank < 0 ? scoreOf(round, map) : lmedsScoreOf(round, map, errors));
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(rateHypotheses);

void launch(const HypothesisKernel& kernel, ThreadPool& threads) {
  for (int i = 0; i < kernel.count; ++i) {
    HypothesisRound& round = kernel.searches[i].round;
    const int batch = kernel.takesMedians ? 16 : clampTo((1 << 22) / round.pairs.padded(), 16, 1024);
    threads.forEach(divideRoundingUp(round.count, batch), [&](size_t part) {
      const int begin = int(part) * batch;
      HWY_DYNAMIC_DISPATCH(rateHypotheses)(round, begin, minOf(begin + batch, round.count));
    });
  }
}

}  // namespace warpix
#endif
