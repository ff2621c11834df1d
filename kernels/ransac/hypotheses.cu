#include "kernels/ransac/hypotheses.hpp"

namespace warpix {
namespace {

constexpr int kWarpLanes = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;
constexpr int kScoringWarps = 4;
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;

__device__ float errorAt(const PairArrays& pairs, const Hypothesis& map, int i) {
  return squaredTransferError(map, __ldg(pairs[PairArrays::X1] + i), __ldg(pairs[PairArrays::Y1] + i),
                              __ldg(pairs[PairArrays::X2] + i), __ldg(pairs[PairArrays::Y2] + i), kFarError);
}

/// A warp takes one hypothesis. Every lane solves the sample, so the warp never diverges.
__global__ void scoreHypotheses(const __grid_constant__ HypothesisKernel kernel) {
  const int index = int(blockIdx.x * kScoringWarps + threadIdx.y);
  if (index >= kernel.count) return;
  Hypothesis map;
  bool alive = drawHypothesis(kernel.pairs, kernel.model, kernel.seed, kernel.first + index, map);
  int score = 0;
  for (int stage = 0, begin = 0; alive && begin < kernel.pairs.padded(); ++stage) {
    const int end = kernel.stageEnd(stage);
    int sum = 0;
#pragma unroll 4
    for (int i = begin + int(threadIdx.x); i < end; i += kWarpLanes) {
      sum += int(pairScore(errorAt(kernel.pairs, map, i), __ldg(kernel.pairs[PairArrays::Weight] + i),
                           kernel.inverseThresholdSquared, 0.0F));
    }
    for (int step = kWarpLanes / 2; step > 0; step /= 2) sum += __shfl_xor_sync(kWholeWarp, sum, step);
    score += sum;
    alive = score >= kernel.bailOutScore[stage];
    begin = end;
  }
  if (threadIdx.x == 0) kernel.scores[index] = alive ? score : 0;
}

/// A block takes one hypothesis, and finds the bits of its median a digit at a time (radix selection).
/// Computing the errors again for each digit costs less than storing them.
__global__ void selectMedians(const __grid_constant__ HypothesisKernel kernel) {
  __shared__ int counts[kDigits];
  __shared__ uint32_t chosenBits;
  __shared__ int chosenRank;
  Hypothesis map;
  if (!drawHypothesis(kernel.pairs, kernel.model, kernel.seed, kernel.first + blockIdx.x, map)) {
    if (threadIdx.x == 0) kernel.scores[blockIdx.x] = 0;
    return;
  }
  uint32_t leadingBits = 0;
  int rank = kernel.medianRank;
  for (int shift = 32 - kDigitBits; shift >= 0; shift -= kDigitBits) {
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = int(threadIdx.x); i < kernel.pairs.count; i += kDigits) {
      const uint32_t bits = __float_as_uint(errorAt(kernel.pairs, map, i)) >> shift;
      if (bits >> kDigitBits == leadingBits) atomicAdd(&counts[bits % kDigits], 1);
    }
    __syncthreads();
    int below = 0;
    for (unsigned digit = 0; digit < threadIdx.x; ++digit) below += counts[digit];
    if (below <= rank && rank < below + counts[threadIdx.x]) {
      chosenBits = leadingBits << kDigitBits | threadIdx.x;
      chosenRank = rank - below;
    }
    __syncthreads();
    leadingBits = chosenBits;
    rank = chosenRank;
  }
  if (threadIdx.x == 0) kernel.scores[blockIdx.x] = scoreOfMedian(leadingBits);
}

}  // namespace

void launch(const HypothesisKernel& kernel, CudaStream stream) {
  if (kernel.medianRank >= 0) {
    selectMedians<<<kernel.count, kDigits, 0, stream>>>(kernel);
  } else {
    const dim3 block(kWarpLanes, kScoringWarps);
    scoreHypotheses<<<divideRoundingUp(kernel.count, kScoringWarps), block, 0, stream>>>(kernel);
  }
}

}  // namespace warpix
