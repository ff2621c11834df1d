// A bucket sort by the leading bits of the score. Within its bin, a candidate counts those that precede it.
#include "kernels/common/prefix_sum.cuh"
#include "kernels/features/launch_tables.cuh"
#include "kernels/features/strongest.hpp"

namespace warpix {
namespace {

constexpr int kBinningThreads = 1024;
constexpr int kListBlocks = 16;
constexpr int kRankingWarps = 8;

/// Takes whole bins while they have room, until they hold the count and some to spare for duplicates.
__global__ void __launch_bounds__(kBinningThreads)
    binCandidates(const __grid_constant__ ImageTable<StrongestCandidatesKernel> table) {
  const StrongestCandidatesKernel& kernel = table.own();
  constexpr int kBinsPerThread = ScoreBins::kCount / kBinningThreads;
  constexpr uint32_t kNotTaken = ~0U;
  __shared__ uint32_t starts[ScoreBins::kCount];
  const unsigned firstBin = threadIdx.x * kBinsPerThread;
  uint32_t sizes[kBinsPerThread];
  uint32_t total = 0;
#pragma unroll
  for (int i = 0; i < kBinsPerThread; ++i) total += sizes[i] = kernel.list.bins->sizes[firstBin + i];
  uint32_t start = sumsInBlock<kBinningThreads>(total).before;
#pragma unroll
  for (int i = 0; i < kBinsPerThread; start += sizes[i++]) {
    const bool taken = start < kernel.count + kernel.count / 64 + 8 && start + sizes[i] <= kernel.room();
    starts[firstBin + i] = taken ? start : kNotTaken;
    if (blockIdx.x != 0 || sizes[i] == 0) continue;
    kernel.list.bins->starts[firstBin + i] = start;
    taken ? atomicMax(&kernel.tally->chosen, start + sizes[i]) : atomicMax(&kernel.tally->omits, 1);
  }
  __syncthreads();
  const size_t stored = kernel.stored();
  for (size_t i = blockIdx.x * kBinningThreads + threadIdx.x; i < stored;
       i += kListBlocks * kBinningThreads) {
    const KeypointCandidate candidate = kernel.list.candidates[i];
    const int bin = ScoreBins::of(candidate);
    if (starts[bin] != kNotTaken)
      kernel.binned[starts[bin] + atomicAdd(&kernel.list.bins->filled[bin], 1)] = candidate;
  }
}

/// A warp takes a candidate.
__global__ void __launch_bounds__(32 * kRankingWarps)
    rankCandidates(const __grid_constant__ ImageTable<StrongestCandidatesKernel> table) {
  const StrongestCandidatesKernel& kernel = table.own();
  const uint32_t index = blockIdx.x * kRankingWarps + threadIdx.y;
  if (index >= kernel.tally->chosen) return;
  const KeypointCandidate own = kernel.binned[index];
  const uint32_t start = kernel.list.bins->starts[ScoreBins::of(own)];
  const uint32_t end = start + kernel.list.bins->sizes[ScoreBins::of(own)];
  uint32_t rank = 0;
  for (uint32_t i = start + threadIdx.x; i < end; i += 32) {
    const KeypointCandidate& other = kernel.binned[i];
    rank += i < index ? !isStronger(own, other) : isStronger(other, own);
  }
  rank = sumOverWarp(rank);
  if (threadIdx.x == 0) kernel.sorted[start + rank] = own;
}

}  // namespace

void launch(Batch<StrongestCandidatesKernel> batch, CudaStream stream) {
  launchOnImages(
      binCandidates, batch, [](const auto&) { return kListBlocks; }, kBinningThreads, stream);
  const auto blocksOf = [](const auto& kernel) {
    return divideRoundingUp<uint32_t>(kernel.room(), kRankingWarps);
  };
  launchOnImages(rankCandidates, batch, blocksOf, dim3(32, kRankingWarps), stream);
}

}  // namespace warpix
