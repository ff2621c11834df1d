// The PNG decoder of the GPU, run on the host. What it decodes, libpng and the host's decoder must accept
// with the same pixels.
#include <array>

#include "device/stream.hpp"
#include "tests/formats/image/png_decoding.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace warpix::fuzz {
namespace {

/// Makes the Adler-32 at the end of the first IDAT chunk that of whatever zlib inflates from it.
void mendAdler(Bytes& file) {
  for (const StoredPngChunk& chunk : listPngChunks(file)) {
    if (chunk.type != "IDAT") continue;
    Bytes inflated(9 * kMaxFuzzedPixels);
    uLongf size = inflated.size();
    uLong taken = chunk.content.size();
    uncompress2(inflated.data(), &size, chunk.content.data(), &taken);
    if (taken < 4 || taken != chunk.content.size()) return;
    Bytes adler;
    appendInteger(adler, adler32(1, inflated.data(), uInt(size)), 4, ByteOrder::Big);
    std::ranges::copy(adler, file.begin() + (chunk.content.data() + taken - 4 - file.data()));
    return;
  }
}

/// Being noexcept, it makes an Error a finding too.
void compareDecoders(test::OpenPng& png, const ReadOptions& options) noexcept {
  static ThreadPool threads(1);
  Stream stream(threads);
  decodePngsOnDevice(stream, std::array{png.forDevice()});
  if (!png.image) return;
  requireSamePixels(*png.image, png.readByLibpng());
  requireSamePixels(*png.image, readImage(ByteSource(png.file), options));
}

}  // namespace

void parse(ByteSpan input) {
  if (!asText(input).starts_with(kPngSignature)) return;
  Bytes file(input.begin(), input.end());
  mendAdler(file);
  file = test::withRightPngChecksums(std::move(file));
  const ReadOptions options{.maxPixels = kMaxFuzzedPixels,
                            .kind = input.size() % 2 == 0 ? ChannelKind::Colour : ChannelKind::Labels};
  test::OpenPng png(file, options);
  compareDecoders(png, options);
}

}  // namespace warpix::fuzz
