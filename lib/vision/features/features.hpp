// Finds and describes keypoints, invariant to rotation and scale.
#pragma once

#include "core/features.hpp"
#include "device/stream.hpp"

namespace warpix {

/// OpenCV's default.
constexpr float kDefaultSiftContrast = 0.04F;

struct FeatureOptions {
  FeatureMethod method = FeatureMethod::Sift;
  /// Keeps the strongest; 0 keeps all.
  size_t maxCount = 4000;
  /// Keypoints lie only where this image's luma is not 0. It has the input's size, and is on the stream's
  /// device.
  const Image* region = nullptr;
  /// For SIFT, from 0 to 1: OpenCV's `contrastThreshold`. A keypoint's score is at least a third of it.
  float contrast = kDefaultSiftContrast;
};

/// The features of the luma of an image on the stream's device, strongest first. Unless it is of 8 bits,
/// the luma is stretched from its least to its greatest finite value.
Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options = {});

// The two methods, for findFeatures. They give at most `count` features of a grey image, which is u16 for
// SIFT and u8 for ORB. `region` is as in CandidateList.
Features findSift(Stream& stream, const Image& grey, size_t count, const ImageView& region,
                  float contrast = kDefaultSiftContrast);
Features findOrb(Stream& stream, const Image& grey, size_t count, const ImageView& region);

}  // namespace warpix
