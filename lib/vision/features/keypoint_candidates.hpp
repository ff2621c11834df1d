// The steps that SIFT and ORB share: collecting keypoint candidates, and describing the strongest.
#pragma once

#include <memory>

#include "kernels/features/strongest.hpp"
#include "vision/features/features.hpp"

namespace warpix {

/// What a method's detector leaves for its descriptor, for some images.
class FeaturePyramids {
 public:
  virtual ~FeaturePyramids() = default;
  /// Queues the work for each image.
  virtual void describe(Stream& stream, std::span<const ChosenCandidates> chosen) const = 0;
};

// The detectors queue a search of each grey image, which is u16 for SIFT and u8 for ORB.
std::unique_ptr<FeaturePyramids> detectSift(Stream& stream, std::span<const Image> greys,
                                            std::span<const CandidateList> lists, float contrast);
std::unique_ptr<FeaturePyramids> detectOrb(Stream& stream, std::span<const Image> greys,
                                           std::span<const CandidateList> lists);

/// For each image, the first keypoints of its distinct candidates in the order of isStronger, and their
/// descriptors. `region` is as in CandidateList.
std::vector<FoundFeatures> strongestFeatures(Stream& stream, std::span<const Image* const> images,
                                             const ImageView& region, const FeatureOptions& options);

}  // namespace warpix
