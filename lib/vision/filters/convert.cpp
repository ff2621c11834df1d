#include "vision/filters/convert.hpp"

#include "kernels/common/convert.hpp"

namespace warpix {
namespace {

Image runConversion(Stream& stream, const Image& image, int channels, SampleType type, ConvertKernel kernel) {
  Image result = stream.image({image.width(), image.height(), channels, type});
  if (kernel.channels != ConvertKernel::Channels::Luma)
    result.setKind(image.shape().kind, image.shape().components);
  kernel.source = image.view();
  kernel.target = result.view();
  stream.run(kernel);
  return result;
}

}  // namespace

Image convertDepth(Stream& stream, const Image& image, SampleType type) {
  return mapRange(stream, image, 0, whiteOf(image.type()), type);
}

Image mapRange(Stream& stream, const Image& image, double low, double high, SampleType type) {
  const double scale = whiteOf(type) / (high - low);
  return runConversion(stream, image, image.channels(), type,
                       {.scale = float(scale), .offset = float(-low * scale)});
}

Image toLuma(Stream& stream, const Image& image, SampleType type) {
  return runConversion(
      stream, image, 1, type,
      {.channels = ConvertKernel::Channels::Luma, .scale = whiteOf(type) / whiteOf(image.type())});
}

Image flattenAlpha(Stream& stream, const Image& image, const std::array<float, 3>& background) {
  return runConversion(stream, image, image.shape().colourChannels(), image.type(),
                       {.channels = ConvertKernel::Channels::Flatten,
                        .background = {background[0], background[1], background[2]}});
}

}  // namespace warpix
