#include "kernels/common/prefix_sum.cuh"
#include "kernels/features/launch_tables.cuh"
#include "kernels/features/sift_describe.hpp"

namespace warpix {
namespace {

constexpr int kListingThreads = 1024;
/// A block works on one candidate or keypoint.
constexpr int kAngleThreads = 64;
constexpr int kDescribeThreads = 128;
/// This many adjacent threads share a row of its window.
constexpr int kRowThreads = 4;
/// Neighbouring pixels vote alike, and would wait for each other at one histogram.
constexpr int kHistogramCopies = 16;

/// Sets the block's histogram to the sum of `voteOf(gradient, dx, dy)` over a window. In the row at `dy`, no
/// pixel votes beyond `reachOf(dy)`, the least and the greatest dx.
template <int Threads, int Bins, class ReachOf, class VoteOf>
__device__ void collectVotes(const SiftWindow& window, int (&histogram)[Bins], ReachOf reachOf,
                             VoteOf voteOf) {
  constexpr int kQuads = kHistogramCopies / 4;
  __shared__ int4 copies[Bins * kQuads];
  for (unsigned i = threadIdx.x; i < Bins * kQuads; i += Threads) copies[i] = {};
  __syncthreads();
  // With plain pointers, the compiler computes each of a vote's addresses from the start.
  auto own =
      uint32_t(__cvta_generic_to_shared(reinterpret_cast<int*>(copies) + threadIdx.x % kHistogramCopies));
  asm("" : "+r"(own));
  const auto add = [&](int bin, int amount) {
    asm volatile("red.shared.add.s32 [%0], %1;" ::"r"(own + bin * kHistogramCopies * int(sizeof(int))),
                 "r"(amount)
                 : "memory");
  };
  const auto pitch = ptrdiff_t(window.image.stride / sizeof(uint16_t));
  for (int y = window.top + int(threadIdx.x / kRowThreads); y < window.top + window.height;
       y += Threads / kRowThreads) {
    const float dy = float(y) - window.y;
    const float2 reach = reachOf(dy);
    const int first = maxOf(window.left, __float2int_ru(window.x + reach.x));
    const int last = minOf(window.left + window.width - 1, __float2int_rd(window.x + reach.y));
    int x = first + int(threadIdx.x % kRowThreads);
    for (const uint16_t* pixel = window.image.row<uint16_t>(y) + x; x <= last;
         x += kRowThreads, pixel += kRowThreads) {
      __builtin_assume(__isGlobal(pixel));
      const auto vote = voteOf(siftGradient(pixel, pitch), float(x) - window.x, dy);
      if (vote.weight != 0) castSiftVote(vote, add);
    }
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < Bins; bin += Threads) {
    int sum = 0;
#pragma unroll
    for (unsigned i = 0; i < kQuads; ++i) {
      const int4 quad = copies[bin * kQuads + (bin / 2 + i) % kQuads];
      sum += quad.x + quad.y + quad.z + quad.w;
    }
    histogram[bin] = sum;
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kAngleThreads)
    findSiftAngles(const __grid_constant__ ImageTable<SiftAnglesKernel> table) {
  const SiftAnglesKernel& kernel = table.own();
  __shared__ int histogram[kSiftAngleBins];
  __shared__ float smoothed[kSiftAngleBins];
  __shared__ uint32_t peaks[2];
  if (blockIdx.x >= kernel.chosen.tally->chosen) return;
  if (kernel.isDuplicate(blockIdx.x)) {
    if (threadIdx.x == 0) kernel.angles[blockIdx.x] = {};
    return;
  }
  const SiftWindow window = siftWindow(kernel.pyramid, kernel.chosen.sorted[blockIdx.x], kSiftAngleReach);
  const float radius = 1.01F * kSiftAngleReach * window.sigma;
  const auto chordOf = [&](float dy) {
    const float half = std::sqrt(maxOf(radius * radius - dy * dy, 0.0F));
    return float2{-half, half};
  };
  collectVotes<kAngleThreads>(window, histogram, chordOf, [&](SiftGradient gradient, float dx, float dy) {
    return siftAngleVote(gradient, dx, dy, window.sigma);
  });
  const auto bin = int(threadIdx.x);
  if (bin < kSiftAngleBins) smoothed[bin] = smoothedSiftBin(histogram, bin);
  __syncthreads();
  const uint32_t peaksOfWarp = __ballot_sync(~0U, bin < kSiftAngleBins && isSiftAnglePeak(smoothed, bin));
  if (bin % 32 == 0) peaks[bin / 32] = peaksOfWarp;
  __syncthreads();
  if (bin == 0) kernel.angles[blockIdx.x] = siftAnglesOf(smoothed, uint64_t(peaks[1]) << 32 | peaks[0]);
}

/// One block does an image, each thread a run of candidates.
__global__ void __launch_bounds__(kListingThreads)
    listSiftKeypoints(const __grid_constant__ ImageTable<SiftKeypointsKernel> table) {
  const SiftKeypointsKernel& kernel = table.own();
  const uint32_t chosen = kernel.chosen.tally->chosen;
  const uint32_t each = divideRoundingUp<uint32_t>(chosen, kListingThreads);
  const uint32_t begin = threadIdx.x * each;
  const uint32_t end = minOf(begin + each, chosen);
  uint32_t count = 0;
  for (uint32_t i = begin; i < end; ++i) count += kernel.angles[i].count;
  const uint32_t listed = kernel.list(begin, end, sumsInBlock<kListingThreads>(count).before);
  if (threadIdx.x == kListingThreads - 1) kernel.chosen.tally->keypoints = listed;
}

/// For one warp, whose lanes each take some adjacent elements.
__device__ void writeDescriptor(const int* histogram, uint8_t* descriptor) {
  constexpr int kEach = kSiftLength / 32;
  uint64_t elements[kEach];
  uint64_t squares = 0;
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    elements[i] = siftElement(histogram, int(threadIdx.x) * kEach + i);
    squares += elements[i] * elements[i];
  }
  squares = sumOverWarp(squares);
  uint64_t sum = 0;
#pragma unroll
  for (uint64_t& element : elements) sum += element = limitedSiftElement(element, squares);
  sum = sumOverWarp(sum);
#pragma unroll
  for (int i = 0; i < kEach; ++i) descriptor[threadIdx.x * kEach + i] = siftByte(elements[i], sum);
}

/// Where a row crosses the band in which |dx * slope + dy * rise| is within the padded cells, and a little
/// more.
struct CellBand {
  float middlePerRow;
  float half;

  static __device__ CellBand of(float slope, float rise) {
    const float inverse = 1 / (std::fabs(slope) > 1e-6F ? slope : 1e-6F);
    return {-rise * inverse, ((kSiftCells + 1) / 2.0F + 0.02F) * std::fabs(inverse)};
  }
  __device__ float2 at(float dy) const { return {dy * middlePerRow - half, dy * middlePerRow + half}; }
};

__global__ void __launch_bounds__(kDescribeThreads)
    describeSift(const __grid_constant__ ImageTable<SiftDescribeKernel> table) {
  const SiftDescribeKernel& kernel = table.own();
  __shared__ int histogram[kSiftPaddedLength];
  struct Layout {
    SiftFrame frame;
    CellBand along;
    CellBand across;
  };
  // Shared variables may have no initialisers, which those of an ImageView are.
  alignas(Layout) __shared__ uint8_t layoutMemory[sizeof(Layout)];
  auto& shared = *reinterpret_cast<Layout*>(layoutMemory);
  if (blockIdx.x >= kernel.chosen.tally->keypoints) return;
  if (threadIdx.x == 0) {
    const SiftKeypoint keypoint = kernel.keypoint(blockIdx.x);
    kernel.chosen.keypoints[blockIdx.x] = oriented(keypoint.candidate, keypoint.degrees);
    const SiftFrame frame = siftFrame(kernel.pyramid, keypoint);
    shared = {frame, CellBand::of(frame.cosine, -frame.sine), CellBand::of(frame.sine, frame.cosine)};
  }
  __syncthreads();
  const SiftFrame frame = shared.frame;
  const CellBand along = shared.along;
  const CellBand across = shared.across;
  const auto reachOf = [&](float dy) {
    return float2{fmaxf(along.at(dy).x, across.at(dy).x), fminf(along.at(dy).y, across.at(dy).y)};
  };
  collectVotes<kDescribeThreads>(
      frame.window, histogram, reachOf,
      [&](SiftGradient gradient, float dx, float dy) { return siftCellVote(gradient, dx, dy, frame); });
  if (threadIdx.x < 32)
    writeDescriptor(histogram, kernel.chosen.descriptors + size_t(blockIdx.x) * kSiftLength);
}

}  // namespace

void launch(Batch<SiftAnglesKernel> batch, CudaStream stream) {
  const auto blocksOf = [](const auto& kernel) { return kernel.chosen.room; };
  launchOnImages(findSiftAngles, batch, blocksOf, kAngleThreads, stream);
}

void launch(Batch<SiftKeypointsKernel> batch, CudaStream stream) {
  launchOnImages(
      listSiftKeypoints, batch, [](const auto&) { return 1; }, kListingThreads, stream);
}

void launch(Batch<SiftDescribeKernel> batch, CudaStream stream) {
  const auto blocksOf = [](const auto& kernel) { return kernel.chosen.limit; };
  launchOnImages(describeSift, batch, blocksOf, kDescribeThreads, stream);
}

}  // namespace warpix
