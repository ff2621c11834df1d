#include "formats/image/pixel_layout.hpp"
#include "formats/image/stb.hpp"

namespace warpix {
namespace {

constexpr size_t kTgaHeaderBytes = 18;
constexpr int kTgaRunLengthBit = 8;
/// The footer is the offsets of the extension area and of the developer's, and then this.
constexpr std::string_view kTgaSignature("TRUEVISION-XFILE.\0", 18);
constexpr size_t kTgaFooterBytes = 8 + kTgaSignature.size();
/// The extension area's last byte says what a pixel's attribute bits are. Below these, they are not alpha.
constexpr size_t kTgaExtensionBytes = 495;
constexpr int kTgaStraightAlpha = 3;
constexpr int kTgaPremultipliedAlpha = 4;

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
    ImageShape shape = shapeFromStb(SampleType::U8);
    const double longestRun = (file()[2] & kTgaRunLengthBit) != 0 ? 128 : 1;
    checkPlausibleSize(shape, double(shape.pixels()) * file()[16] / 8 / longestRun, file().size());
    if (shape.hasAlpha() && options().lastChannel == LastChannel::Auto && !attributesAreAlpha(shape.pixels()))
      --shape.channels;
    premultiplied_ = shape.hasAlpha() && attributesType() == kTgaPremultipliedAlpha &&
                     options().lastChannel != LastChannel::Data;
    return {shape, {}, premultiplied_};
  }

  void decode(Image& page) override {
    StbDecoder::decode(page);
    if (premultiplied_) divideByAlpha(page);
  }

 private:
  size_t number(size_t at, int bytes) const { return loadInteger(file(), at, bytes, ByteOrder::Little); }

  std::optional<int> attributesType() const {
    if (file().size() < kTgaFooterBytes || !asText(file()).ends_with(kTgaSignature)) return std::nullopt;
    const size_t extension = number(file().size() - kTgaFooterBytes, 4);
    if (extension == 0 || extension + kTgaExtensionBytes > file().size()) return std::nullopt;
    return file()[extension + kTgaExtensionBytes - 1];
  }

  /// Many writers store alpha and declare no attribute bits, so then only zeros mean that there is none.
  bool attributesAreAlpha(size_t pixels) const {
    if (const std::optional<int> type = attributesType()) return *type >= kTgaStraightAlpha;
    if ((file()[17] & 15) != 0 || file()[1] == 1) return true;
    const size_t pixelBytes = file()[16] / 8;
    const bool runs = (file()[2] & kTgaRunLengthBit) != 0;
    for (size_t at = kTgaHeaderBytes + file()[0], seen = 0; seen < pixels;) {
      const size_t packet = runs ? number(at++, 1) : 0;
      const size_t count = (packet & 127) + 1;
      for (size_t i = 0; i < (packet < 128 ? count : 1); ++i, at += pixelBytes) {
        if (number(at + pixelBytes - 1, 1) != 0) return true;
      }
      seen += count;
    }
    return false;
  }

  bool premultiplied_ = false;
};

void encodeTga(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  encodeWithStb(page, metadata, to);
  to.sink.write(std::string(8, '\0').append(kTgaSignature));  // The footer, which some readers count on.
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
