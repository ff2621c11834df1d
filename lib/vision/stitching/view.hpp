// One image of a mosaic, with what the search for its neighbours needs.
#pragma once

#include "core/features.hpp"
#include "vision/registration/plane.hpp"

namespace warpix::stitching {

struct View {
  /// The image is on the host. It and the larger things that are derived from it are copied to `memory`.
  static View of(Stream& stream, const Image& image, Allocator& memory);

  Size size() const { return {image.width(), image.height()}; }
  /// With their descriptors.
  Features features() const;

  Image image;
  /// By how much the image was reduced to find them. The keypoints are in its full size.
  int featureStep = 1;
  std::vector<Keypoint> keypoints;
  /// A row for each keypoint.
  Image descriptors;
  /// The detail of a thumbnail, with no part much stronger than the rest.
  int detailStep = 1;
  Plane detail;
};

using Views = std::span<const View* const>;

/// What View::of takes besides the image.
constexpr uint64_t kDescribingBytes = uint64_t(32) << 20;

}  // namespace warpix::stitching
