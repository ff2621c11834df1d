// The merged picture of a Photoshop document.
#include "formats/image/exif.hpp"
#include "formats/image/stb.hpp"

namespace warpix {
namespace {

constexpr size_t kPsdHeaderBytes = 26;
constexpr int kPsdRgbMode = 3;
constexpr int kPsdIccResource = 1039;
constexpr int kPsdExifResource = 1058;

class PsdDecoder final : public StbDecoder {
 public:
  using StbDecoder::StbDecoder;

  PageHeader readHeader() override {
    const size_t depth = number(22, 2);
    if (number(4, 2) != 1 || number(24, 2) != kPsdRgbMode || (depth != 8 && depth != 16) ||
        number(12, 2) < 3) {
      throw Error("only RGB PSD files of 8 or 16 bits are supported");
    }
    const ImageShape shape = checkedShape(number(18, 4), number(14, 4), number(12, 2),
                                          depth == 8 ? SampleType::U8 : SampleType::U16, options());
    const size_t resources = endOfSection(kPsdHeaderBytes);
    const size_t layers = endOfSection(resources);
    const bool compressed = number(endOfSection(layers), 2) != 0;
    if (compressed && depth == 16) throw Error("a compressed 16-bit PSD is not supported; save it as tif");
    checkPlausibleSize(shape, double(shape.rowBytes()) * shape.height / (compressed ? 64 : 1), file().size());
    return {shape, readResources(resources + 4, layers)};
  }

 private:
  size_t number(size_t at, int bytes) const { return loadInteger(file(), at, bytes, ByteOrder::Big); }
  size_t endOfSection(size_t at) const { return at + 4 + number(at, 4); }

  /// Each has a signature, a number, a name and its content, the last two padded to even lengths.
  Metadata readResources(size_t at, size_t end) const {
    Metadata metadata;
    while (at + 12 <= end) {
      const size_t id = number(at + 4, 2);
      const size_t section = at + 6 + roundUpTo<size_t>(1 + number(at + 6, 1), 2);
      if (section + 4 > end || endOfSection(section) > end) break;
      const ByteSpan content = file().subspan(section + 4, number(section, 4));
      if (id == kPsdIccResource) metadata.icc.assign(content.begin(), content.end());
      if (id == kPsdExifResource) metadata.exif = withoutExifPrefix(content);
      at = endOfSection(section) + content.size() % 2;
    }
    return metadata;
  }
};

}  // namespace

const ImageFormat kPsdFormat = {
    .name = "psd",
    .library = stbLibrary,
    .recognises = [](ByteSpan bytes) { return asText(bytes).starts_with("8BPS"); },
    .makeDecoder = makeDecoder<PsdDecoder>,
};

}  // namespace warpix
