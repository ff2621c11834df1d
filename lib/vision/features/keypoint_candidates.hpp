// The steps that SIFT and ORB share: collecting keypoint candidates, and describing the strongest.
#pragma once

#include <functional>

#include "core/features.hpp"
#include "device/stream.hpp"
#include "kernels/features/strongest.hpp"

namespace warpix {

/// A method's two steps. Both only queue work, and may be called again.
struct FeatureSteps {
  size_t descriptorLength;
  /// The most keypoints that one candidate gives. It gives at least one.
  size_t keypointsEach;
  std::function<void(const CandidateList&)> detect;
  std::function<void(const ChosenCandidates&)> describe;
};

/// The first `count` keypoints of the distinct candidates in an image of that shape, in the order of
/// isStronger, and their descriptors. `region` is as in CandidateList. It usually waits for the device once.
Features strongestFeatures(Stream& stream, const ImageShape& shape, size_t count, const ImageView& region,
                           const FeatureSteps& steps);

}  // namespace warpix
