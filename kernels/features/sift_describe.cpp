#include "kernels/features/sift_describe.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/sift_describe.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// The compiler vectorises the votes of this many pixels. A row's last run reads into the slack behind it.
constexpr int kVoteRun = 16;

/// Adds `voteOf(gradient, dx, dy)` of each pixel of a window to a histogram.
template <class VoteOf>
HWY_INLINE void collectVotes(const SiftWindow& window, int* histogram, VoteOf voteOf) {
  const auto pitch = ptrdiff_t(window.image.stride / sizeof(uint16_t));
  for (int y = window.top; y < window.top + window.height; ++y) {
    const uint16_t* row = window.image.row<uint16_t>(y);
    const float dy = float(y) - window.y;
    for (int x = window.left, end = x + window.width; x < end; x += kVoteRun) {
      decltype(voteOf(SiftGradient(), dy, dy)) votes[kVoteRun];
      for (int i = 0; i < kVoteRun; ++i) {
        votes[i] = voteOf(siftGradient(row + x + i, pitch), float(x + i) - window.x, dy);
      }
      for (int i = 0; i < minOf(kVoteRun, end - x); ++i) {
        if (votes[i].weight != 0)
          castSiftVote(votes[i], [&](int bin, int amount) { histogram[bin] += amount; });
      }
    }
  }
}

}  // namespace

void findSiftAngles(const SiftAnglesKernel& kernel, size_t index) {
  kernel.angles[index] = {};
  if (kernel.isDuplicate(index)) return;
  const SiftWindow window = siftWindow(kernel.pyramid, kernel.chosen.sorted[index], kSiftAngleReach);
  int histogram[kSiftAngleBins] = {};
  collectVotes(window, histogram, [sigma = window.sigma](SiftGradient gradient, float dx, float dy) HWY_ATTR {
    return siftAngleVote(gradient, dx, dy, sigma);
  });
  float smoothed[kSiftAngleBins];
  for (int bin = 0; bin < kSiftAngleBins; ++bin) smoothed[bin] = smoothedSiftBin(histogram, bin);
  uint64_t peaks = 0;
  for (int bin = 0; bin < kSiftAngleBins; ++bin) peaks |= uint64_t(isSiftAnglePeak(smoothed, bin)) << bin;
  kernel.angles[index] = siftAnglesOf(smoothed, peaks);
}

void describeSiftKeypoint(const SiftDescribeKernel& kernel, size_t index) {
  const SiftKeypoint keypoint = kernel.keypoint(index);
  kernel.chosen.keypoints[index] = oriented(keypoint.candidate, keypoint.degrees);
  const SiftFrame frame = siftFrame(kernel.pyramid, keypoint);
  int histogram[kSiftPaddedLength] = {};
  collectVotes(frame.window, histogram, [&](SiftGradient gradient, float dx, float dy) HWY_ATTR {
    return siftCellVote(gradient, dx, dy, frame);
  });
  uint64_t elements[kSiftLength];
  uint64_t sumOfSquares = 0;
  for (int i = 0; i < kSiftLength; ++i) {
    elements[i] = siftElement(histogram, i);
    sumOfSquares += elements[i] * elements[i];
  }
  uint64_t sum = 0;
  for (uint64_t& element : elements) {
    element = limitedSiftElement(element, sumOfSquares);
    sum += element;
  }
  for (int i = 0; i < kSiftLength; ++i)
    kernel.chosen.descriptors[index * kSiftLength + i] = siftByte(elements[i], sum);
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(findSiftAngles);
HWY_EXPORT(describeSiftKeypoint);

void launch(const SiftAnglesKernel& kernel, ThreadPool& threads) {
  threads.forEach(kernel.chosen.tally->chosen, [&](size_t index) {
    HWY_DYNAMIC_DISPATCH(findSiftAngles)(kernel, index);
  });
}

void launch(const SiftKeypointsKernel& kernel, ThreadPool& /*threads*/) {
  kernel.chosen.tally->keypoints = kernel.list(0, kernel.chosen.tally->chosen, 0);
}

void launch(const SiftDescribeKernel& kernel, ThreadPool& threads) {
  threads.forEach(kernel.chosen.tally->keypoints, [&](size_t index) {
    HWY_DYNAMIC_DISPATCH(describeSiftKeypoint)(kernel, index);
  });
}

}  // namespace warpix
#endif
