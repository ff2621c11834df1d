// The JPEG decoder of the GPU, run on the host. What it decodes, libjpeg must accept with the same pixels.
#include <array>

#include "device/stream.hpp"
#include "formats/image/image_file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace warpix::fuzz {
namespace {

/// Being noexcept, it makes an Error a finding too.
void compareDecoders(ImageReader& onDevice, ImageReader& onHost) noexcept {
  static ThreadPool threads(1);
  Stream stream(threads);
  const std::vector<std::optional<Image>> images = readOnDevice(stream, std::array{&onDevice});
  if (const std::optional<Image>& image = images[0]) requireSamePixels(*image, onHost.read());
}

}  // namespace

void parse(ByteSpan input) {
  if (!asText(input).starts_with("\xFF\xD8")) return;
  ImageReader onDevice(ByteSource(input), {.maxPixels = kMaxFuzzedPixels});
  ImageReader onHost(ByteSource(input), {.maxPixels = kMaxFuzzedPixels});
  const int divisor = 1 << input.size() % 4;
  const Size least{onHost.shape().width / divisor, onHost.shape().height / divisor};
  onDevice.reduceTo(least);
  onHost.reduceTo(least);
  compareDecoders(onDevice, onHost);
}

}  // namespace warpix::fuzz
