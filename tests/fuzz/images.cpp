#include "formats/image/image_file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace warpix::fuzz {
namespace {

/// Being noexcept, it makes an Error a finding too.
void checkRoundTrip(const Image& page, const Metadata& metadata) noexcept {
  static ThreadPool threads(1);
  const std::string file = encodeImage(page, *findImageFormat("tif"), threads, {}, metadata);
  requireSamePixels(readImage(ByteSource(asBytes(file)), {.kind = page.shape().kind}), page);
}

}  // namespace

void requireSamePixels(const Image& a, const Image& b) {
  require(describe(a.shape()) == describe(b.shape()));
  for (int y = 0; y < a.height(); ++y) require(std::memcmp(a.row(y), b.row(y), a.shape().rowBytes()) == 0);
}

void readAsImage(ByteSpan input, bool volume) {
  // Half of all inputs are read as masks.
  ImageReader reader(ByteSource(input),
                     {.maxPixels = kMaxFuzzedPixels,
                      .volume = volume,
                      .kind = input.size() % 2 != 0 ? ChannelKind::Labels : ChannelKind::Colour});
  for (int i = 0; i < reader.pageCount(); ++i) {
    const ImageShape shape = reader.shape();
    const Image page = reader.read();
    require(page.shape() == shape);
    checkRoundTrip(page, reader.metadata());
  }
}

void readAsFrames(ByteSpan input) {
  ByteSource stream(input);
  while (const std::optional<Bytes> frame = readFrame(stream, {.maxPixels = kMaxFuzzedPixels}))
    readAsImage(*frame);
}

}  // namespace warpix::fuzz
