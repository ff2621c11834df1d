#include <utility>

#include "formats/image/stb.hpp"

namespace warpix {
namespace {

constexpr size_t kGifBackgroundOffset = 11;
constexpr int kGifExtension = 0x21;
constexpr int kGifFrame = 0x2C;
constexpr int kGifTrailer = 0x3B;
constexpr int kGifFrameControl = 0xF9;
constexpr double kBestGifRatio = 4096;

class GifDecoder final : public StbDecoder {
 public:
  using StbDecoder::StbDecoder;

  /// Walks the blocks, since stb tells neither of further frames nor of transparency.
  PageHeader readHeader() override {
    ImageShape shape = checkedShape(number(6, 2), number(8, 2), 3, SampleType::U8, options());
    bool sawFrame = false;
    size_t at = 13 + paletteBytes(number(10));
    // Some writers leave out the trailer.
    while (!(sawFrame && at == file().size()) && number(at) != kGifTrailer) {
      if (number(at) == kGifExtension) {
        if (!sawFrame && number(at + 1) == kGifFrameControl && (number(at + 3) & 1) != 0) shape.channels = 4;
        at += 2;
      } else if (number(at) == kGifFrame) {
        if (std::exchange(sawFrame, true))
          throw Error("an animated GIF is not supported; split it into frames first");
        const size_t pixels = number(at + 5, 2) * number(at + 7, 2);
        checkPlausibleSize(shape, double(pixels) / kBestGifRatio, file().size());
        if (pixels < shape.pixels()) shape.channels = 4;
        at += 11 + paletteBytes(number(at + 9));
      } else {
        throw Error("bad GIF: it has an unknown block");
      }
      while (number(at) != 0) at += number(at) + 1;
      ++at;
    }
    if (!sawFrame) throw Error("bad GIF: it has no image");
    return {shape};
  }

  void decode(Image& page) override {
    // With a background of 0, stb leaves the pixels transparent that the frame does not paint.
    Bytes patched(file().begin(), file().end());
    patched[kGifBackgroundOffset] = 0;
    if (page.channels() == 4) return decodeWithStb(patched, page);
    Image rgba({page.width(), page.height(), 4});
    decodeWithStb(patched, rgba);
    for (int y = 0; y < page.height(); ++y) {
      for (int x = 0; x < page.width(); ++x) {
        if (rgba.row(y)[4 * x + 3] == 0) throw Error("bad GIF: some of its pixels are missing");
        std::memcpy(page.row(y) + 3 * x, rgba.row(y) + 4 * x, 3);
      }
    }
  }

 private:
  size_t number(size_t at, int bytes = 1) const { return loadInteger(file(), at, bytes, ByteOrder::Little); }
  static size_t paletteBytes(size_t flags) { return (flags & 0x80) != 0 ? 6 << (flags & 7) : 0; }
};

}  // namespace

const ImageFormat kGifFormat = {
    .name = "gif",
    .library = stbLibrary,
    .recognises =
        [](ByteSpan bytes) {
          return asText(bytes).starts_with("GIF87a") || asText(bytes).starts_with("GIF89a");
        },
    .makeDecoder = makeDecoder<GifDecoder>,
};

}  // namespace warpix
