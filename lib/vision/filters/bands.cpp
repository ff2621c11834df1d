#include "vision/filters/bands.hpp"

#include <cmath>

#include "core/error.hpp"
#include "kernels/common/channels.hpp"

namespace warpix {
namespace {

Image runGapKernel(Stream& stream, GapKernel kernel, const ImageShape& shape) {
  Image result = stream.image(shape);
  kernel.target = result.view();
  stream.run(kernel);
  return result;
}

ImageShape plainFloatsLike(const ImageShape& shape) {
  return {shape.width, shape.height, shape.channels, SampleType::F32, ChannelKind::Numbers};
}

}  // namespace

bool hasBands(const ImageShape& shape) { return shape.colourChannels() != 1 && shape.colourChannels() != 3; }

Warnings lumaWarnings(const ImageShape& shape) {
  if (!hasBands(shape)) return {};
  return {Warning("only the first {}of its {} bands {} used", shape.channels == 2 ? "" : "three ",
                  shape.channels, shape.channels == 2 ? "is" : "are")};
}

void refuseWideLabels(const ImageShape& shape) {
  if (shape.labelType != LabelType::AsSamples)
    throw Error("it is {}, which can only be moved; leave out --mask", describe(shape));
}

Image copyOfChannels(Stream& stream, const Image& image, int first, int count) {
  ImageShape shape{image.width(), image.height(), count, image.type(), ChannelKind::Numbers};
  if (mayHaveGaps(image.shape())) shape.setNoData(image.shape().noData());
  Image group = stream.image(shape);
  stream.run(
      CopyChannelsKernel{.source = image.view(), .target = group.view(), .count = count, .from = first});
  return group;
}

void forChannelGroups(Stream& stream, const Image& image,
                      const std::function<void(const Image&, int)>& visit) {
  for (int first = 0; first < image.channels();) {
    const int count = image.channels() - first >= 3 ? 3 : 1;
    visit(copyOfChannels(stream, image, first, count), first);
    first += count;
  }
}

Image filterChannelGroups(Stream& stream, const Image& image, Size size,
                          const std::function<Image(const Image&, int)>& filter) {
  Image result = stream.image(image.shape().resized(size.width, size.height));
  forChannelGroups(stream, image, [&](const Image& group, int first) {
    const Image part = filter(group, first);
    stream.run(CopyChannelsKernel{
        .source = part.view(), .target = result.view(), .count = part.channels(), .to = first});
  });
  return result;
}

ImageShape withDepth(const ImageShape& shape, SampleType type) {
  ImageShape result = shape;
  result.type = type;
  if (shape.hasNoData && type != shape.type) {
    const float value = shape.noData() * (whiteOf(type) / whiteOf(shape.type));
    result.setNoData(withSampleType(type, [&]<class T>(T) { return float(toSample<T>(value)); }));
  }
  return result;
}

Image floatsWithNanGaps(Stream& stream, const Image& image) {
  ImageShape shape = image.shape();
  shape.type = SampleType::F32;
  shape.setNoData(NAN);
  return convertAroundGaps(stream, image, shape, 1);
}

Image convertAroundGaps(Stream& stream, const Image& image, const ImageShape& shape, float scale,
                        const Image* earlier) {
  return runGapKernel(stream,
                      {.source = image.view(),
                       .gap = shape.noData(),
                       .scale = scale,
                       .earlier = earlier != nullptr ? earlier->view() : ImageView()},
                      shape);
}

WeightedImage WeightedImage::of(Stream& stream, const Image& image) {
  const ImageShape shape = plainFloatsLike(image.shape());
  return {runGapKernel(stream, {.source = image.view()}, shape),
          runGapKernel(stream, {.source = image.view(), .counts = true}, shape)};
}

Image WeightedImage::resampled(Stream& stream, const ImageShape& shape) const {
  // Just under a half, so that rounding does not decide for a sample that lies on a gap's edge.
  constexpr float kLeastWeight = 0.4999F;
  return runGapKernel(stream,
                      {.source = values.view(),
                       .gap = shape.noData(),
                       .weights = weights.view(),
                       .leastWeight = kLeastWeight},
                      shape);
}

Image WeightedImage::filtered(Stream& stream, const ImageShape& shape, float scale,
                              const Image& original) const {
  return runGapKernel(stream,
                      {.source = values.view(),
                       .gap = shape.noData(),
                       .scale = scale,
                       .weights = weights.view(),
                       .leastWeight = 0x1p-126F,
                       .earlier = original.view()},
                      shape);
}

uint64_t bandScratchBytes(const ImageShape& from, Size to) {
  const uint64_t pixels = from.pixels() + uint64_t(to.width) * to.height;
  const int floats = (mayHaveGaps(from) ? 2 * from.channels : 0) + (hasBands(from) ? 3 : 0);
  return pixels * floats * sizeof(float);
}

double bandCpuSeconds(const ImageShape& from, Size to) {
  const double samples = (double(from.pixels()) + double(to.width) * to.height) * from.channels;
  return samples * ((mayHaveGaps(from) ? 4e-9 : 0) + (hasBands(from) ? 1e-9 : 0));
}

}  // namespace warpix
