// The JPEG decoder of the GPU, run on the host, and the one for reduced sizes. What they decode, libjpeg must
// accept with the same pixels.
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

void compareReduced(const Image& quick, ImageReader& plain) noexcept {
  requireSamePixels(quick, plain.read());
}

}  // namespace

void parse(ByteSpan input) {
  if (!asText(input).starts_with("\xFF\xD8")) return;
  const auto reducedReader = [&] {
    ImageReader reader(ByteSource(input), {.maxPixels = kMaxFuzzedPixels});
    const int divisor = 1 << input.size() % 4;
    reader.reduceTo({reader.shape().width / divisor, reader.shape().height / divisor});
    return reader;
  };
  std::array readers{reducedReader(), reducedReader(), reducedReader(), reducedReader()};
  compareDecoders(readers[0], readers[1]);
  ThreadPool thread(1);
  compareReduced(readers[2].read(&thread), readers[3]);
}

}  // namespace warpix::fuzz
