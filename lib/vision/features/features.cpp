#include "vision/features/features.hpp"

#include "core/error.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/region_mask.hpp"

namespace warpix {
namespace {

/// Up to here a float holds a position to a sixteenth of a pixel.
constexpr int kLongestSideForFeatures = 1 << 20;

}  // namespace

std::vector<FoundFeatures> findFeatures(Stream& stream, std::span<const Image* const> images,
                                        const FeatureOptions& options) {
  Image region;
  for (const Image* image : images) {
    if (maxOf(image->width(), image->height()) > kLongestSideForFeatures) {
      throw Error("features need an image of at most {} pixels a side: crop or resize it",
                  kLongestSideForFeatures);
    }
    if (region.width() != image->width() || region.height() != image->height())
      region = regionMask(stream, options.region, image->shape());
  }
  return strongestFeatures(stream, images, region.view(), options);
}

Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options) {
  return std::move(findFeatures(stream, std::array{&image}, options).front().features);
}

}  // namespace warpix
