#include "formats/image/stb.hpp"

namespace warpix {
namespace {

constexpr size_t kTgaHeaderBytes = 18;
constexpr int kTgaRunLengthBit = 8;

bool isTgaDepth(int bits) { return bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32; }

/// There is no signature, but few other files start with a header that makes sense.
bool isTga(ByteSpan bytes) {
  if (bytes.size() < kTgaHeaderBytes) return false;
  const int kind = bytes[2] & ~kTgaRunLengthBit;
  const bool indexed = bytes[1] == 1 && kind == 1 && isTgaDepth(bytes[7]);
  const bool direct = bytes[1] == 0 && (kind == 2 || kind == 3);
  return (indexed || direct) && isTgaDepth(bytes[16]);
}

class TgaDecoder final : public StbDecoder {
 public:
  using StbDecoder::StbDecoder;

  PageHeader readHeader() override {
    constexpr int kRightToLeftOrInterleaved = 0xD0;
    if ((file()[17] & kRightToLeftOrInterleaved) != 0) {
      throw Error("a TGA that runs from right to left, or is interleaved, is not supported");
    }
    if (file()[1] == 1 && loadInteger(file(), 3, 2, ByteOrder::Little) != 0) {
      throw Error("a TGA whose palette does not start at 0 is not supported");
    }
    const ImageShape shape = shapeFromStb(SampleType::U8);
    const double longestRun = (file()[2] & kTgaRunLengthBit) != 0 ? 128 : 1;
    checkPlausibleSize(shape, double(shape.pixels()) * file()[16] / 8 / longestRun, file().size());
    return {shape};
  }
};

void encodeTga(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  using namespace std::string_view_literals;
  encodeWithStb(page, metadata, to);
  to.sink.write("\0\0\0\0\0\0\0\0TRUEVISION-XFILE.\0"sv);  // The footer, which some readers count on.
}

}  // namespace

const ImageFormat kTgaFormat = {
    .name = "tga",
    .capabilities = kHolds8Bit | kHoldsAnyLayout,
    .maxSide = 65535,
    .library = stbLibrary,
    .recognises = isTga,
    .makeDecoder = makeDecoder<TgaDecoder>,
    .makeEncoder = makeEncoder<StatelessEncoder<encodeTga>>,
};

}  // namespace warpix
