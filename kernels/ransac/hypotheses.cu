// The second axis of a grid is the search.
#include "kernels/common/prefix_sum.cuh"
#include "kernels/ransac/search.hpp"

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

/// For a whole warp. 0 if the hypothesis is abandoned.
__device__ int scoreOf(const HypothesisRound& round, const Hypothesis& map) {
  int score = 0;
  for (int stage = 0, begin = 0; begin < round.pairs.padded(); ++stage) {
    const int end = round.stageEnd(stage);
    int sum = 0;
#pragma unroll 4
    for (int i = begin + int(threadIdx.x); i < end; i += kWarpLanes) {
      sum += int(pairScore(errorAt(round.pairs, map, i), __ldg(round.pairs[PairArrays::Weight] + i),
                           round.inverseThresholdSquared, 0.0F));
    }
    score += sumOverWarp(sum);
    if (score < round.bailOutScore[stage]) return 0;
    begin = end;
  }
  return score;
}

/// The first `each` lanes of a warp solve a sample, and then all score those that are not degenerate.
__global__ void scoreHypotheses(HypothesisKernel kernel, int each) {
  HypothesisRound& round = kernel.searches[blockIdx.y].round;
  const int first = int(blockIdx.x * kScoringWarps + threadIdx.y) * each;
  const auto lane = int(threadIdx.x);
  Hypothesis own = {};
  const bool solved = lane < each && first + lane < round.count && drawHypothesis(round, first + lane, own);
  for (unsigned rest = __ballot_sync(kWholeWarp, solved); rest != 0; rest &= rest - 1) {
    const int solver = __ffs(int(rest)) - 1;
    Hypothesis map;
#pragma unroll
    for (int i = 0; i < 9; ++i) map.m[i] = __shfl_sync(kWholeWarp, own.m[i], solver);
    const int score = scoreOf(round, map);
    if (lane == 0) round.rate(first + solver, score);
  }
}

/// A block takes one hypothesis, and finds the bits of its median a digit at a time (radix selection).
/// Computing the errors again for each digit costs less than storing them.
__global__ void selectMedians(HypothesisKernel kernel) {
  __shared__ int counts[kDigits];
  __shared__ uint32_t chosenBits;
  __shared__ int chosenRank;
  Hypothesis map;
  HypothesisRound& round = kernel.searches[blockIdx.y].round;
  if (int(blockIdx.x) >= round.count || !drawHypothesis(round, blockIdx.x, map)) return;
  uint32_t leadingBits = 0;
  int rank = round.medianRank;
  for (int shift = 32 - kDigitBits; shift >= 0; shift -= kDigitBits) {
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = int(threadIdx.x); i < round.pairs.count; i += kDigits) {
      const uint32_t bits = __float_as_uint(errorAt(round.pairs, map, i)) >> shift;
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
  if (threadIdx.x == 0) round.rate(int(blockIdx.x), scoreOfMedian(leadingBits));
}

}  // namespace

void launch(const HypothesisKernel& kernel, CudaStream stream) {
  if (kernel.takesMedians) {
    selectMedians<<<dim3(kernel.roundSize, kernel.count), kDigits, 0, stream>>>(kernel);
  } else {
    // About this many warps fill a GPU.
    const int each = clampTo(kernel.roundSize * kernel.count / 8192, 1, kWarpLanes);
    const dim3 grid(divideRoundingUp(kernel.roundSize, kScoringWarps * each), kernel.count);
    scoreHypotheses<<<grid, dim3(kWarpLanes, kScoringWarps), 0, stream>>>(kernel, each);
  }
}

}  // namespace warpix
