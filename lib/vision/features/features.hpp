// Finds and describes keypoints, invariant to rotation and scale.
#pragma once

#include "vision/features/matching.hpp"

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
  /// Whether a luma that is not of 8 bits is stretched from its least to its greatest finite value.
  bool stretches = true;
};

/// The features of the luma of an image on the stream's device, strongest first.
Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options = {});

struct FoundFeatures {
  Features features;
  DeviceDescriptors descriptors;
};

/// The same for each image. Their kernels share launches, and the device is waited for only when all have
/// been queued, or for the range of lumas that are stretched.
std::vector<FoundFeatures> findFeatures(Stream& stream, std::span<const Image* const> images,
                                        const FeatureOptions& options);

/// The working memory of an image. SIFT holds five 16-bit images of four times the area at once. ORB holds
/// 8-bit levels and their corners.
inline uint64_t pyramidBytes(const ImageShape& shape, FeatureMethod method) {
  return (method == FeatureMethod::Sift ? 49 : 12) * shape.pixels();
}

/// Images have their pyramids at once while those are within this, and otherwise in turn. Twice as much left
/// too few workers within the default --memory, and made `align` of 1080p files 13% slower on an H200.
constexpr uint64_t kPyramidGroupBytes = uint64_t(128) << 20;

}  // namespace warpix
