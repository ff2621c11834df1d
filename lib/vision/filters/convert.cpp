#include "vision/filters/convert.hpp"

#include "device/batch.hpp"
#include "kernels/common/channels.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

Image convertOne(Stream& stream, const ConvertJob& job) {
  return std::move(convert(stream, {&job, 1}).front());
}

}  // namespace

ConvertJob::ConvertJob(const Image& image, int channels, SampleType type, const ConvertKernel& kernel)
    : kernel_(kernel) {
  refuseWideLabels(image.shape());
  kernel_.source = image.view();
  ImageShape& shape = kernel_.target.shape = {image.width(), image.height(), channels, type};
  if (kernel.channels == ConvertKernel::Channels::Luma) return;
  shape.kind = image.shape().kind;
  shape.components = image.shape().components;
}

ConvertJob ConvertJob::depth(const Image& image, SampleType type) {
  ConvertJob job = range(image, 0, whiteOf(image.type()), type);
  job.kernel_.target.shape = withDepth(image.shape(), type);
  return job;
}

ConvertJob ConvertJob::range(const Image& image, double low, double high, SampleType type) {
  const double scale = whiteOf(type) / (high - low);
  return {image, image.channels(), type, {.scale = float(scale), .offset = float(-low * scale)}};
}

ConvertJob ConvertJob::luma(const Image& image, SampleType type) {
  return {image,
          1,
          type,
          {.channels = ConvertKernel::Channels::Luma, .scale = whiteOf(type) / whiteOf(image.type())}};
}

ConvertJob ConvertJob::flatten(const Image& image, const std::array<float, 3>& background,
                               std::optional<SampleType> depth) {
  const SampleType type = depth.value_or(image.type());
  return {image,
          image.shape().colourChannels(),
          type,
          {.channels = ConvertKernel::Channels::Flatten,
           .scale = whiteOf(type) / whiteOf(image.type()),
           .background = {background[0], background[1], background[2]}}};
}

std::vector<Image> convert(Stream& stream, std::span<const ConvertJob> jobs) {
  std::vector<Image> results;
  std::vector<ConvertKernel> kernels;
  std::vector<GapKernel> aroundGaps;
  for (const ConvertJob& job : jobs) {
    ConvertKernel kernel = job.kernel_;
    kernel.target = results.emplace_back(stream.image(kernel.target.shape)).view();
    if (mayHaveGaps(kernel.target.shape)) {
      aroundGaps.push_back({kernel.source, kernel.target, kernel.target.shape.noData(), kernel.scale});
    } else {
      kernels.push_back(kernel);
    }
  }
  runBatch(stream, kernels);
  runBatch(stream, aroundGaps);
  return results;
}

std::vector<Image> convertDepth(Stream& stream, std::span<const Image* const> images, SampleType type) {
  std::vector<ConvertJob> jobs;
  for (const Image* image : images) jobs.push_back(ConvertJob::depth(*image, type));
  return convert(stream, jobs);
}

Image convertDepth(Stream& stream, const Image& image, SampleType type) {
  return convertOne(stream, ConvertJob::depth(image, type));
}

Image mapRange(Stream& stream, const Image& image, double low, double high, SampleType type) {
  return convertOne(stream, ConvertJob::range(image, low, high, type));
}

Image toLuma(Stream& stream, const Image& image, SampleType type) {
  if (!mayHaveGaps(image.shape())) return convertOne(stream, ConvertJob::luma(image, type));
  refuseWideLabels(image.shape());
  const Image floats = floatsWithNanGaps(stream, image);
  ImageShape shape{image.width(), image.height(), 1, SampleType::F32};
  shape.setNoData(NAN);
  const Image luma = stream.image(shape);
  shape.type = type;
  if (type != SampleType::F32) shape.setNoData(withDepth(image.shape(), type).noData());
  stream.run(ConvertKernel{floats.view(), luma.view(), ConvertKernel::Channels::Luma});
  return convertAroundGaps(stream, luma, shape, whiteOf(type) / whiteOf(image.type()));
}

Image flattenAlpha(Stream& stream, const Image& image, const std::array<float, 3>& background) {
  return convertOne(stream, ConvertJob::flatten(image, background));
}

}  // namespace warpix
