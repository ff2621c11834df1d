// Radiance's RGBE: three 8-bit mantissas that share an exponent.
#include <algorithm>

#include "formats/image/stb.hpp"

namespace warpix {
namespace {

class HdrDecoder final : public StbDecoder {
 public:
  using StbDecoder::StbDecoder;

  PageHeader readHeader() override {
    constexpr double kMostPixelsPerByte = 127.0 / 8;
    const ImageShape shape = shapeFromStb(SampleType::F32);
    checkPlausibleSize(shape, double(shape.pixels()) / kMostPixelsPerByte, file().size());
    return {shape};
  }
};

void encodeHdr(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  for (int y = 0; y < page.height(); ++y) {
    const auto* row = page.row<float>(y);
    if (!std::all_of(row, row + size_t(page.width()) * 3, [](float v) { return v >= 0 && v < 0x1p127F; })) {
      throw Error("hdr cannot hold negative, infinite or NaN samples; write tif, pfm or npy");
    }
  }
  encodeWithStb(page, metadata, to);
}

}  // namespace

const ImageFormat kHdrFormat = {
    .name = "hdr",
    .capabilities = kHoldsFloat | kRoundsFloat | kHoldsRgb,
    .maxSide = 1 << 24,
    .library = stbLibrary,
    .recognises =
        [](ByteSpan bytes) {
          return asText(bytes).starts_with("#?RADIANCE\n") || asText(bytes).starts_with("#?RGBE\n");
        },
    .makeDecoder = makeDecoder<HdrDecoder>,
    .makeEncoder = makeEncoder<StatelessEncoder<encodeHdr>>,
};

}  // namespace warpix
