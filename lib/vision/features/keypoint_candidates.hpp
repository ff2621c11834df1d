// The steps that SIFT and ORB share: collecting keypoint candidates, and keeping the strongest.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {

/// Runs `detect` and returns what it added to the list, in no order. If more than `expected` come, it runs
/// again with room for all. `region` is as in CandidateList.
std::vector<KeypointCandidate> collectCandidates(Stream& stream, size_t expected, const ImageView& region,
                                                 const std::function<void(const CandidateList&)>& detect);

/// The `count` strongest distinct candidates, by the higher score and then by y, x, size and level. Reorders
/// `candidates`.
std::vector<KeypointCandidate> strongestCandidates(std::span<KeypointCandidate> candidates, size_t count);

}  // namespace warpix
