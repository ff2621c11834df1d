#include "vision/features.hpp"

#include "core/error.hpp"
#include "vision/convert.hpp"
#include "vision/orb.hpp"
#include "vision/sift.hpp"

namespace warpix {
namespace {

/// Up to here a float holds a position to a sixteenth of a pixel.
constexpr int kLongestSideForFeatures = 1 << 20;

}  // namespace

Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options) {
  if (maxOf(image.width(), image.height()) > kLongestSideForFeatures) {
    throw Error("features need an image of at most {} pixels a side: crop or resize it",
                kLongestSideForFeatures);
  }
  Image region;
  if (const Image* mask = options.region) {
    if (mask->width() != image.width() || mask->height() != image.height()) {
      throw Error("the image is {}x{} but the region is {}x{}: they must be of one size", image.width(),
                  image.height(), mask->width(), mask->height());
    }
    region = toLuma(stream, *mask, SampleType::F32);
  }
  const size_t count = options.maxCount == 0 ? SIZE_MAX : options.maxCount;
  Features features = options.method == FeatureMethod::Sift
                          ? findSift(stream, toLuma(stream, image, SampleType::U16), count, region.view())
                          : findOrb(stream, toLuma(stream, image, SampleType::U8), count, region.view());
  features.method = options.method;
  features.imageSize = Size{image.width(), image.height()};
  return features;
}

}  // namespace warpix
