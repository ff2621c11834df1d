#include "vision/filters/convert.hpp"

#include "device/batch.hpp"

namespace warpix {
namespace {

Image convertOne(Stream& stream, const ConvertJob& job) {
  return std::move(convert(stream, {&job, 1}).front());
}

}  // namespace

ConvertJob::ConvertJob(const Image& image, int channels, SampleType type, const ConvertKernel& kernel)
    : kernel_(kernel) {
  kernel_.source = image.view();
  ImageShape& shape = kernel_.target.shape = {image.width(), image.height(), channels, type};
  if (kernel.channels == ConvertKernel::Channels::Luma) return;
  shape.kind = image.shape().kind;
  shape.components = image.shape().components;
}

ConvertJob ConvertJob::depth(const Image& image, SampleType type) {
  return range(image, 0, whiteOf(image.type()), type);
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

ConvertJob ConvertJob::flatten(const Image& image, const std::array<float, 3>& background) {
  return {image,
          image.shape().colourChannels(),
          image.type(),
          {.channels = ConvertKernel::Channels::Flatten,
           .background = {background[0], background[1], background[2]}}};
}

std::vector<Image> convert(Stream& stream, std::span<const ConvertJob> jobs) {
  std::vector<Image> results;
  std::vector<ConvertKernel> kernels;
  for (const ConvertJob& job : jobs) {
    results.push_back(stream.image(job.kernel_.target.shape));
    kernels.emplace_back(job.kernel_).target = results.back().view();
  }
  runBatch(stream, kernels);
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
  return convertOne(stream, ConvertJob::luma(image, type));
}

Image flattenAlpha(Stream& stream, const Image& image, const std::array<float, 3>& background) {
  return convertOne(stream, ConvertJob::flatten(image, background));
}

}  // namespace warpix
