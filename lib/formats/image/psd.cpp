// The merged picture of a Photoshop document. stb takes any fourth channel for transparency, and lacks grey.
#include <algorithm>
#include <limits>

#include "formats/image/codec.hpp"
#include "formats/image/exif.hpp"

namespace warpix {
namespace {

constexpr size_t kPsdHeaderBytes = 26;
constexpr int kPsdGreyMode = 1;
constexpr int kPsdRgbMode = 3;
constexpr int kPsdResolutionResource = 1005;
constexpr int kPsdIccResource = 1039;
constexpr int kPsdExifResource = 1058;

/// Photoshop lays a merged picture that has transparency over white.
template <class T>
void removeWhiteMatte(Image& page) {
  constexpr float kWhite = std::numeric_limits<T>::max();
  const int colours = page.channels() - 1;
  for (int y = 0; y < page.height(); ++y) {
    T* pixel = page.row<T>(y);
    for (int x = 0; x < page.width(); ++x, pixel += colours + 1) {
      if (pixel[colours] == 0) continue;
      const float gain = 1 / (float(pixel[colours]) / kWhite);
      for (int c = 0; c < colours; ++c)
        pixel[c] = T(std::clamp(float(pixel[c]) * gain + kWhite * (1 - gain), 0.0F, kWhite));
    }
  }
}

class PsdDecoder final : public Decoder {
 public:
  PsdDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}

  PageHeader readHeader() override {
    const size_t depth = number(22, 2);
    const size_t mode = number(24, 2);
    const size_t colours = mode == kPsdRgbMode ? 3 : 1;
    planes_ = number(12, 2);
    if (number(4, 2) != 1 || (mode != kPsdRgbMode && mode != kPsdGreyMode) || (depth != 8 && depth != 16) ||
        planes_ < colours) {
      throw Error("only grey and RGB PSD files of 8 or 16 bits are supported");
    }
    const size_t resources = endOfSection(kPsdHeaderBytes);
    const size_t layers = endOfSection(resources);
    start_ = endOfSection(layers) + 2;
    const size_t compression = number(start_ - 2, 2);
    if (compression > 1) throw Error("a PSD whose merged picture is zipped is not supported; save it as tif");
    hasRuns_ = compression == 1;
    transparent_ = planes_ > colours && hasTransparency(layers);
    const bool extra = transparent_ || (planes_ > colours && options_.lastChannel != LastChannel::Auto);
    const ImageShape shape = checkedShape(number(18, 4), number(14, 4), colours + (extra ? 1 : 0),
                                          depth == 8 ? SampleType::U8 : SampleType::U16, options_);
    checkPlausibleSize(shape, double(shape.rowBytes()) * shape.height / (hasRuns_ ? 64 : 1), file_.size());
    return {shape, readResources(resources + 4, layers)};
  }

  void decode(Image& page) override {
    page.type() == SampleType::U8 ? decodePlanes<uint8_t>(page) : decodePlanes<uint16_t>(page);
  }

 private:
  size_t number(size_t at, int bytes) const { return loadInteger(file_, at, bytes, ByteOrder::Big); }
  size_t endOfSection(size_t at) const { return at + 4 + number(at, 4); }

  /// Channels after the colours are saved selections and spot colours, unless the count of layers is negative
  /// or a tagged block says "merged transparency". With 16 bits, the layers are in such a block too.
  bool hasTransparency(size_t layers) const {
    const size_t end = endOfSection(layers);
    const auto countIsNegative = [&](size_t at) {
      return number(at, 4) >= 2 && int16_t(number(at + 4, 2)) < 0;
    };
    if (layers + 8 > end) return false;
    if (countIsNegative(layers + 4)) return true;
    const size_t globalMask = endOfSection(layers + 4);
    if (globalMask + 4 > end) return false;
    for (size_t at = endOfSection(globalMask); at + 12 <= end;
         at += 12 + roundUpTo<size_t>(number(at + 8, 4), 4)) {
      const std::string_view key = asText(file_.subspan(at + 4, 4));
      if (key == "Mtrn" || key == "Mt16" || ((key == "Layr" || key == "Lr16") && countIsNegative(at + 8)))
        return true;
    }
    return false;
  }

  /// Each has a signature, a number, a name and its content, the last two padded to even lengths.
  Metadata readResources(size_t at, size_t end) const {
    Metadata metadata;
    while (at + 12 <= end) {
      const size_t id = number(at + 4, 2);
      const size_t section = at + 6 + roundUpTo<size_t>(1 + number(at + 6, 1), 2);
      if (section + 4 > end || endOfSection(section) > end) break;
      const ByteSpan content = file_.subspan(section + 4, number(section, 4));
      if (id == kPsdIccResource) metadata.icc.assign(content.begin(), content.end());
      if (id == kPsdExifResource) metadata.exif = withoutExifPrefix(content);
      if (id == kPsdResolutionResource && content.size() >= 16) {
        // Fixed-point numbers, which count to the inch whatever unit is displayed.
        const double x = double(number(section + 4, 4)) / 65536;
        const double y = double(number(section + 12, 4)) / 65536;
        if (x > 0 && y > 0) metadata.resolution = Resolution{x, y, Resolution::Unit::Inch};
      }
      at = endOfSection(section) + content.size() % 2;
    }
    return metadata;
  }

  /// Plain, or packed as by Apple's PackBits.
  void readRow(ByteSource& source, Bytes& row) const {
    if (!hasRuns_) return source.read(row.data(), row.size());
    for (size_t filled = 0; filled < row.size();) {
      int8_t code = 0;
      source.read(&code, 1);
      if (code == -128) continue;
      const size_t count = std::abs(code) + 1;
      if (filled + count > row.size()) throw Error("bad PSD: a run is longer than its row");
      source.read(&row[filled], code < 0 ? 1 : count);
      if (code < 0) std::fill_n(&row[filled], count, uint8_t(row[filled]));
      filled += count;
    }
  }

  template <class T>
  void decodePlanes(Image& page) const {
    ByteSource source(file_);
    source.skip(start_ + (hasRuns_ ? 2 * planes_ * page.height() : 0));  // The lengths of the packed rows.
    Bytes row(page.width() * sizeof(T));
    for (int c = 0; c < page.channels(); ++c) {
      for (int y = 0; y < page.height(); ++y) {
        readRow(source, row);
        T* to = page.row<T>(y) + c;
        for (size_t i = 0; i < row.size(); i += sizeof(T), to += page.channels())
          *to = sizeof(T) == 1 ? row[i] : row[i] << 8 | row[i + 1];
      }
    }
    if (transparent_ && options_.lastChannel != LastChannel::Data) removeWhiteMatte<T>(page);
  }

  ByteSpan file_;
  ReadOptions options_;
  size_t planes_ = 0;
  size_t start_ = 0;
  bool hasRuns_ = false;
  bool transparent_ = false;
};

}  // namespace

const ImageFormat kPsdFormat = {
    .name = "psd",
    .recognises = [](ByteSpan bytes) { return asText(bytes).starts_with("8BPS"); },
    .makeDecoder = makeDecoder<PsdDecoder>,
};

}  // namespace warpix
