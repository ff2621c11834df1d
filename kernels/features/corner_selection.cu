// Only the GPU knows how many corners there are, so these kernels stride over them with a fixed grid.
#include "kernels/common/prefix_sum.cuh"
#include "kernels/features/corners.hpp"

namespace warpix {
namespace {

constexpr int kBlocks = 256;
constexpr int kSelectionThreads = CornerTally::kBins;
constexpr size_t kGridThreads = size_t(kBlocks) * kSelectionThreads;

__device__ size_t gridThread() { return size_t(blockIdx.x) * kSelectionThreads + threadIdx.x; }

/// A warp takes a corner.
__global__ void __launch_bounds__(kSelectionThreads)
    suppressWidely(const __grid_constant__ WideSuppressionKernel kernel) {
  const uint32_t weakest = kernel.tally->weakestBits(kernel.quality);
  for (size_t i = gridThread() / 32, found = kernel.tally->found; i < found; i += kGridThreads / 32) {
    const CornerKey key = kernel.keys[i];
    if (cornerScoreBits(key) < weakest) continue;
    bool outranked = false;
    for (int reach = 1; reach < kernel.radius && !outranked;) {
      reach = nextReach(reach, kernel.radius);
      outranked = __any_sync(~0U, isOutranked(kernel.scores, key, reach, threadIdx.x % 32, 32));
    }
    __syncwarp();
    if (outranked && threadIdx.x % 32 == 0) kernel.keys[i] = 0;
  }
}

/// Calls `visit(key, bin)` for the calling thread's corners of enough quality. Bin 0 has the strongest.
template <class Visit>
__device__ void forEachGoodCorner(const StrongestCornersKernel& kernel, Visit visit) {
  const uint32_t strongest = kernel.tally->strongestBits;
  const uint32_t weakest = kernel.tally->weakestBits(kernel.quality);
  const int shift = 32 - __clz((strongest - weakest) / CornerTally::kBins);
  for (size_t i = gridThread(), found = kernel.tally->found; i < found; i += kGridThreads) {
    const CornerKey key = kernel.keys[i];
    if (cornerScoreBits(key) >= weakest) visit(key, (strongest - cornerScoreBits(key)) >> shift);
  }
}

__global__ void __launch_bounds__(kSelectionThreads)
    countScores(const __grid_constant__ StrongestCornersKernel kernel) {
  __shared__ uint32_t histogram[CornerTally::kBins];
  histogram[threadIdx.x] = 0;
  __syncthreads();
  forEachGoodCorner(kernel, [&](CornerKey, uint32_t bin) { atomicAdd(&histogram[bin], 1); });
  __syncthreads();
  if (histogram[threadIdx.x] != 0) atomicAdd(&kernel.tally->histogram[threadIdx.x], histogram[threadIdx.x]);
}

/// Keeps whole bins until they hold `limit` corners.
__global__ void __launch_bounds__(kSelectionThreads)
    keepStrongest(const __grid_constant__ StrongestCornersKernel kernel) {
  const uint32_t inBin = kernel.tally->histogram[threadIdx.x];
  const uint32_t upToBin = sumsInBlock<kSelectionThreads>(inBin).before + inBin;
  const uint32_t lastBin = __syncthreads_count(upToBin < kernel.limit);
  forEachGoodCorner(kernel, [&](CornerKey key, uint32_t bin) {
    if (bin <= lastBin) kernel.chosen[atomicAdd(&kernel.tally->chosen, 1)] = key;
  });
}

}  // namespace

void launch(const WideSuppressionKernel& kernel, CudaStream stream) {
  suppressWidely<<<kBlocks, kSelectionThreads, 0, stream>>>(kernel);
}

void launch(const StrongestCornersKernel& kernel, CudaStream stream) {
  countScores<<<kBlocks, kSelectionThreads, 0, stream>>>(kernel);
  keepStrongest<<<kBlocks, kSelectionThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
