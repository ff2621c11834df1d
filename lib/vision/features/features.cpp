#include "vision/features/features.hpp"

#include "core/error.hpp"
#include "vision/features/region_mask.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {
namespace {

/// Up to here a float holds a position to a sixteenth of a pixel.
constexpr int kLongestSideForFeatures = 1 << 20;

/// The detectors' thresholds are relative to white. 12-bit samples and most floats are far from it, so any
/// image that is not 8-bit is stretched to its own range.
Image greyForFeatures(Stream& stream, const Image& image, SampleType type) {
  if (image.type() == SampleType::U8) return toLuma(stream, image, type);
  const Image grey = toLuma(stream, image, SampleType::F32);
  AutomaticRange range;
  range.add(stream, grey);
  const auto [low, high] = range.interval();
  return mapRange(stream, grey, low, high, type);
}

}  // namespace

Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options) {
  if (maxOf(image.width(), image.height()) > kLongestSideForFeatures) {
    throw Error("features need an image of at most {} pixels a side: crop or resize it",
                kLongestSideForFeatures);
  }
  const Image region = regionMask(stream, options.region, image.shape());
  const size_t count = options.maxCount == 0 ? SIZE_MAX : options.maxCount;
  Features features =
      options.method == FeatureMethod::Sift
          ? findSift(stream, greyForFeatures(stream, image, SampleType::U16), count, region.view(),
                     options.contrast)
          : findOrb(stream, greyForFeatures(stream, image, SampleType::U8), count, region.view());
  features.method = options.method;
  features.imageSize = Size{image.width(), image.height()};
  return features;
}

}  // namespace warpix
