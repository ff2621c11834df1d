#include "io/image_file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace warpix::fuzz {
namespace {

constexpr uint64_t kMaxFuzzedPixels = 1 << 16;

/// Being noexcept, it makes an Error a finding too.
void checkRoundTrip(const Image& page, const Metadata& metadata) noexcept {
  static ThreadPool threads(1);
  const std::string file = encodeImage(page, *findImageFormat("tif"), threads, {}, metadata);
  const Image back = readImage(Source(asBytes(file)));
  require(back.shape() == page.shape());
  for (int y = 0; y < page.height(); ++y)
    require(std::memcmp(back.row(y), page.row(y), page.shape().rowBytes()) == 0);
}

}  // namespace

void readAsImage(ByteSpan input, bool volume) {
  ImageReader reader(Source(input), {.maxPixels = kMaxFuzzedPixels, .volume = volume});
  for (int i = 0; i < reader.pageCount(); ++i) {
    const ImageShape shape = reader.shape();
    const Image page = reader.read();
    require(page.shape() == shape);
    checkRoundTrip(page, reader.metadata());
  }
}

void readAsFrames(ByteSpan input) {
  Source stream(input);
  while (const std::optional<Bytes> frame = readFrame(stream, {.maxPixels = kMaxFuzzedPixels}))
    readAsImage(*frame);
}

}  // namespace warpix::fuzz
