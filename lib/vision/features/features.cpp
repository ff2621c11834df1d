#include "vision/features/features.hpp"

#include "core/error.hpp"
#include "vision/features/keypoint_candidates.hpp"
#include "vision/features/region_mask.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {
namespace {

/// Up to here a float holds a position to a sixteenth of a pixel.
constexpr int kLongestSideForFeatures = 1 << 20;

}  // namespace

/// The detectors' thresholds are relative to white. 12-bit samples and most floats are far from it, so any
/// image that is not 8-bit is stretched to its own range.
std::vector<Image> greysForFeatures(Stream& stream, std::span<const Image* const> images,
                                    const FeatureOptions& options) {
  const SampleType type = options.method == FeatureMethod::Sift ? SampleType::U16 : SampleType::U8;
  const auto stretches = [&](size_t i) { return options.stretches && images[i]->type() != SampleType::U8; };
  std::vector<Image> greys(images.size());
  std::vector<const Image*> floats;
  for (size_t i = 0; i < images.size(); ++i) {
    if (stretches(i)) floats.push_back(&(greys[i] = toLuma(stream, *images[i], SampleType::F32)));
  }
  const std::vector<AutomaticRange> ranges = AutomaticRange::ofEach(stream, floats);
  std::vector<ConvertJob> jobs;
  std::vector<Image*> results;
  for (size_t i = 0, stretched = 0; i < images.size(); ++i) {
    if (stretches(i)) {
      const auto [low, high] = ranges[stretched++].interval();
      jobs.push_back(ConvertJob::range(greys[i], low, high, type));
    } else if (mayHaveGaps(images[i]->shape())) {
      greys[i] = toLuma(stream, *images[i], type);
      continue;
    } else {
      jobs.push_back(ConvertJob::luma(*images[i], type));
    }
    results.push_back(&greys[i]);
  }
  for (size_t i = 0; Image & grey : convert(stream, jobs)) *results[i++] = std::move(grey);
  return greys;
}

std::vector<FoundFeatures> findFeatures(Stream& stream, std::span<const Image* const> images,
                                        const FeatureOptions& options) {
  Image region;
  for (const Image* image : images) {
    if (maxOf(image->width(), image->height()) > kLongestSideForFeatures) {
      throw Error("features need an image of at most {} pixels a side: crop or resize it",
                  kLongestSideForFeatures);
    }
    region = regionMask(stream, options.region, image->shape());
  }
  return strongestFeatures(stream, images, region.view(), options);
}

Features findFeatures(Stream& stream, const Image& image, const FeatureOptions& options) {
  return std::move(findFeatures(stream, std::array{&image}, options).front().features);
}

}  // namespace warpix
