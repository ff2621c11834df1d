#include "kernels/ransac/hypotheses.hpp"

#include <algorithm>
#include <vector>

#include "core/thread_pool.hpp"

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

uint32_t scoreOf(const HypothesisKernel& kernel, const Hypothesis& map) {
  Ints sums = hn::Zero(kInts);
  int score = 0;
  for (int stage = 0, i = 0; i < kernel.pairs.padded(); ++stage) {
    for (const int end = kernel.stageEnd(stage); i < end; i += kLanes) {
      const Floats weights = hn::LoadU(kFloats, kernel.pairs[PairArrays::Weight] + i);
      sums += hn::ConvertTo(kInts, lanes::pairScore(errorsAt(kernel.pairs, map, i), weights,
                                                    kernel.inverseThresholdSquared, hn::Zero(kFloats)));
    }
    score = hn::GetLane(hn::SumOfLanes(kInts, sums));
    if (score < kernel.bailOutScore[stage]) return 0;
  }
  return score;
}

uint32_t lmedsScoreOf(const HypothesisKernel& kernel, const Hypothesis& map, std::vector<float>& errors) {
  errors.resize(kernel.pairs.padded());
  for (int i = 0; i < kernel.pairs.padded(); i += kLanes)
    hn::StoreU(errorsAt(kernel.pairs, map, i), kFloats, errors.data() + i);
  // The leading bits narrow the search to a few errors, without a branch that is hard to predict.
  constexpr int kShift = 21;
  int counts[1 << (31 - kShift)] = {};
  for (int i = 0; i < kernel.pairs.count; ++i) ++counts[bitCast<uint32_t>(errors[i]) >> kShift];
  uint32_t leadingBits = 0;
  int rank = kernel.medianRank;
  for (; rank >= counts[leadingBits]; ++leadingBits) rank -= counts[leadingBits];
  for (int i = 0, kept = 0; i < kernel.pairs.count; ++i) {
    const float error = errors[i];
    errors[kept] = error;
    kept += bitCast<uint32_t>(error) >> kShift == leadingBits;
  }
  std::nth_element(errors.begin(), errors.begin() + rank, errors.begin() + counts[leadingBits]);
  return scoreOfMedian(bitCast<uint32_t>(errors[rank]));
}

}  // namespace

void rateHypotheses(const HypothesisKernel& kernel, int begin, int end) {
  std::vector<float> errors;
  for (int i = begin; i < end; ++i) {
    Hypothesis map;
    if (drawHypothesis(kernel.pairs, kernel.model, kernel.seed, kernel.first + i, map))
      kernel.rate(i, kernel.medianRank < 0 ? scoreOf(kernel, map) : lmedsScoreOf(kernel, map, errors));
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(rateHypotheses);

void launch(const HypothesisKernel& kernel, ThreadPool& threads) {
  const int batch = kernel.medianRank < 0 ? clampTo((1 << 22) / kernel.pairs.padded(), 16, 1024) : 16;
  threads.forEach(divideRoundingUp(kernel.count, batch), [&](size_t part) {
    const int begin = int(part) * batch;
    HWY_DYNAMIC_DISPATCH(rateHypotheses)(kernel, begin, minOf(begin + batch, kernel.count));
  });
}

}  // namespace warpix
#endif
