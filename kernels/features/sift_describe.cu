#include "kernels/features/sift_describe.hpp"

namespace warpix {
namespace {

/// A block works on one candidate or keypoint.
constexpr int kAngleThreads = 64;
constexpr int kDescribeThreads = kSiftLength;

/// Adds `voteOf(gradient, dx, dy)` of each pixel of a window to the block's histogram, which it clears first.
template <int Bins, class VoteOf>
__device__ void collectVotes(const SiftWindow& window, int (&histogram)[Bins], VoteOf voteOf) {
  for (unsigned bin = threadIdx.x; bin < Bins; bin += blockDim.x) histogram[bin] = 0;
  __syncthreads();
  const auto pitch = ptrdiff_t(window.image.stride / sizeof(uint16_t));
  const auto width = unsigned(window.width);
  for (unsigned i = threadIdx.x; i < width * window.height; i += blockDim.x) {
    const int x = window.left + int(i % width);
    const int y = window.top + int(i / width);
    const auto vote = voteOf(siftGradient(window.image.row<uint16_t>(y) + x, pitch), float(x) - window.x,
                             float(y) - window.y);
    if (vote.weight != 0)
      castSiftVote(vote, [&](int bin, int amount) { atomicAdd(histogram + bin, amount); });
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kAngleThreads)
    findSiftAngles(const __grid_constant__ SiftAnglesKernel kernel) {
  __shared__ int histogram[kSiftAngleBins];
  __shared__ float smoothed[kSiftAngleBins];
  const SiftWindow window = siftWindow(kernel.pyramid, kernel.candidates[blockIdx.x], kSiftAngleReach);
  collectVotes(window, histogram, [&](SiftGradient gradient, float dx, float dy) {
    return siftAngleVote(gradient, dx, dy, window.sigma);
  });
  if (threadIdx.x < kSiftAngleBins) smoothed[threadIdx.x] = smoothedSiftBin(histogram, int(threadIdx.x));
  __syncthreads();
  if (threadIdx.x == 0) kernel.angles[blockIdx.x] = siftAnglesOf(smoothed);
}

/// The sum over the block, in every thread.
__device__ uint64_t sumOverDescriptor(uint64_t value, uint64_t (&warpSums)[kDescribeThreads / 32]) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
  if (threadIdx.x % 32 == 0) warpSums[threadIdx.x / 32] = value;
  __syncthreads();
  uint64_t sum = 0;
  for (const uint64_t warpSum : warpSums) sum += warpSum;
  return sum;
}

__global__ void __launch_bounds__(kDescribeThreads)
    describeSift(const __grid_constant__ SiftDescribeKernel kernel) {
  __shared__ int histogram[kSiftPaddedLength];
  __shared__ uint64_t warpSums[2][kDescribeThreads / 32];
  const SiftFrame frame = siftFrame(kernel.pyramid, kernel.keypoints[blockIdx.x]);
  collectVotes(frame.window, histogram, [&](SiftGradient gradient, float dx, float dy) {
    return siftCellVote(gradient, dx, dy, frame);
  });
  const uint64_t element = siftElement(histogram, int(threadIdx.x));
  const uint64_t limited = limitedSiftElement(element, sumOverDescriptor(element * element, warpSums[0]));
  kernel.descriptors[size_t(blockIdx.x) * kSiftLength + threadIdx.x] =
      siftByte(limited, sumOverDescriptor(limited, warpSums[1]));
}

}  // namespace

void launch(const SiftAnglesKernel& kernel, CudaStream stream) {
  findSiftAngles<<<unsigned(kernel.count), kAngleThreads, 0, stream>>>(kernel);
}

void launch(const SiftDescribeKernel& kernel, CudaStream stream) {
  describeSift<<<unsigned(kernel.count), kDescribeThreads, 0, stream>>>(kernel);
}

}  // namespace warpix
