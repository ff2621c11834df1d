// Choosing the strongest keypoint candidates. Their numbers stay on the device, where later kernels read
// them.
#pragma once

#include <span>
#include <vector>

#include "kernels/common/batch.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {

/// A total order: by the higher score, and then by y, x, size and level.
WARPIX_HD bool isStronger(const KeypointCandidate& a, const KeypointCandidate& b) {
  if (a.score != b.score) return a.score > b.score;
  if (a.y != b.y) return a.y < b.y;
  if (a.x != b.x) return a.x < b.x;
  return a.size != b.size ? a.size < b.size : a.level < b.level;
}

/// The `count` strongest distinct candidates, in order. Reorders `candidates`.
std::vector<KeypointCandidate> strongestCandidates(std::span<KeypointCandidate> candidates, size_t count);

/// What the kernels count. It starts as zeros.
struct FeatureTally {
  /// CandidateList::count.
  unsigned long long found;
  uint32_t chosen;
  /// Not 0 if some that were found may not have been chosen.
  uint32_t omits;
  uint32_t keypoints;
};

/// Lists the strongest candidates in order, and sets `chosen` and `omits`. It aims at `count` distinct ones.
/// A GPU also lists their duplicates and some more, and fewer where very many have nearly one score.
struct StrongestCandidatesKernel {
  static constexpr const char* kName = "strongest candidates";
  /// Beyond this count, a GPU could take long over ties.
  static constexpr size_t kMaxCount = 16384;

  CandidateList list;
  uint32_t count = 0;
  /// Each has `room()` places. The second is working memory.
  KeypointCandidate* sorted = nullptr;
  KeypointCandidate* binned = nullptr;
  FeatureTally* tally = nullptr;

  WARPIX_HD uint32_t room() const { return count + count / 2 + 512; }
  WARPIX_HD size_t stored() const { return minOf<size_t>(*list.count, list.capacity); }
};

void launch(const StrongestCandidatesKernel& kernel, ThreadPool& threads);
void launch(Batch<StrongestCandidatesKernel> batch, CudaStream stream);

/// The layout of a Keypoint.
struct OrientedKeypoint {
  float x;
  float y;
  float size;
  float degrees;
  float score;
};

WARPIX_HD OrientedKeypoint oriented(const KeypointCandidate& candidate, float degrees) {
  return {candidate.x, candidate.y, candidate.size, degrees, candidate.score};
}

/// What a method is to describe, and where that goes. The method sets `tally->keypoints`.
struct ChosenCandidates {
  /// `tally->chosen` in order, which are at most `room`.
  const KeypointCandidate* sorted = nullptr;
  uint32_t room = 0;
  FeatureTally* tally = nullptr;
  /// How many keypoints and descriptors are wanted, and have room. Neither this nor `room` is 0.
  uint32_t limit = 0;
  OrientedKeypoint* keypoints = nullptr;
  uint8_t* descriptors = nullptr;
};

}  // namespace warpix
