#include "vision/filters/clipping.hpp"

#include <deque>

#include "vision/filters/bands.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {

Warnings clippingWarnings(Stream& stream, const Image& image, std::optional<SampleType> depth) {
  if (depth.value_or(SampleType::F32) == SampleType::F32) return {};
  const Plan plan{};
  Observations observed;
  const BatchItem item{&image, &plan, &observed};
  warnOfClipping(stream, {&item, 1}, [](const Plan&) { return 1.0; });
  return observed.warnings;
}

void warnOfClipping(Stream& stream, ImageBatch batch, const std::function<double(const Plan&)>& gainOf) {
  // A choice: how far a filter may overshoot black and white.
  constexpr double kOvershoot = 1;
  std::vector<const BatchItem*> items;
  std::vector<const Image*> images;
  std::deque<Image> withoutGaps;
  for (const BatchItem& item : batch) {
    const Image& image = *item.image;
    if (item.observed == nullptr || image.type() != SampleType::F32 || gainOf(*item.plan) == 0) continue;
    items.push_back(&item);
    images.push_back(mayHaveGaps(image.shape()) ? &withoutGaps.emplace_back(floatsWithNanGaps(stream, image))
                                                : &image);
  }
  const std::vector<AutomaticRange> ranges = AutomaticRange::ofEach(stream, images);
  for (size_t i = 0; i < items.size(); ++i) {
    const ValueRange& range = ranges[i].found();
    const double gain = gainOf(*items[i]->plan);
    if (range.empty() || (gain * range.low() >= -kOvershoot && gain * range.high() <= 1 + kOvershoot))
      continue;
    items[i]->warn({Warning(
        "its values run from {} to {}, and the result keeps only 0 to 1; adjust --range stretches them",
        range.low(), range.high())});
  }
}

}  // namespace warpix
