// BMP. stb 2.27 lacks its run-length coding and grey output, and misreads the 12-byte and 56-byte headers.
#include <algorithm>
#include <array>
#include <cmath>

#include "formats/image/appended.hpp"
#include "formats/image/codec.hpp"
#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

constexpr size_t kBmpFileHeaderBytes = 14;
/// The sizes that tell the versions of the header apart.
constexpr size_t kBmpCoreHeader = 12;
constexpr size_t kBmpInfoHeader = 40;
constexpr size_t kBmpAlphaHeader = 56;
constexpr size_t kBmpOs2Header = 64;
constexpr size_t kBmpV5Header = 124;
constexpr uint32_t kBmpEmbeddedProfile = 0x4D424544;  // "MBED"
constexpr uint32_t kBmpSrgb = 0x73524742;             // "sRGB"
constexpr std::array<uint32_t, 4> kBmpByteMasks = {0xFF0000, 0xFF00, 0xFF, 0xFF000000};

enum class BmpCoding : uint32_t { Plain = 0, Runs8 = 1, Runs4 = 2, Masks = 3, MasksWithAlpha = 6 };

size_t bmpRowBytes(size_t width, int bits) { return divideRoundingUp<size_t>(width * bits, 32) * 4; }

class BmpDecoder final : public Decoder {
 public:
  BmpDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}

  PageHeader readHeader() override {
    start_ = number(10, 4);
    headerBytes_ = field(0, 4);
    const bool core = headerBytes_ == kBmpCoreHeader;
    const int64_t height = core ? int32_t(field(6, 2)) : int32_t(field(8, 4));
    topDown_ = height < 0;
    shape_ = checkedShape(field(4, core ? 2 : 4), std::abs(height), 3, SampleType::U8, options_);
    bits_ = int(field(core ? 10 : 14, 2));
    coding_ = core ? BmpCoding::Plain : BmpCoding(field(16, 4));
    checkKind();
    if (start_ > file_.size()) throwCutShort();
    if (start_ < kBmpFileHeaderBytes + headerBytes_)
      throw Error("bad BMP: its pixels start inside its header");
    const uint64_t end = number(2, 4);
    // Writers leave all sorts of values there, so the next header has to match as well.
    if (end > start_ && end < file_.size() && kBmpFormat.recognises(file_.subspan(end)))
      throwRunOfFrames("BMP");
    if (hasRuns()) {
      walkRuns([](size_t, size_t, size_t) {});  // Runs may skip pixels, so only their end shows a cut.
    } else {
      const size_t lastRow = divideRoundingUp<size_t>(size_t(shape_.width) * bits_, 8);
      checkPlausibleSize(shape_, double(rowBytes() * (shape_.height - 1) + lastRow), file_.size() - start_);
    }
    bits_ <= 8 ? readPalette() : readMasks();
    return {shape_, {.icc = readProfile(), .palette = labelPalette(), .resolution = readResolution()}};
  }

  void decode(Image& page) override {
    if (hasRuns()) return decodeRuns(page);
    for (int y = 0; y < shape_.height; ++y) {
      const uint8_t* from = storedRow(y);
      uint8_t* to = pageRow(page, y);
      if (bits_ <= 8) {
        for (int x = 0; x < shape_.width; ++x) paint(to, x, packedSample(from, x, bits_));
      } else if (bits_ == 24) {
        for (size_t i = 0; i < shape_.rowBytes(); i += 3) std::reverse_copy(from + i, from + i + 3, to + i);
      } else {
        shape_.type == SampleType::U8 ? unmask(from, to) : unmask(from, reinterpret_cast<uint16_t*>(to));
      }
    }
  }

 private:
  size_t number(size_t at, int bytes) const { return loadInteger(file_, at, bytes, ByteOrder::Little); }
  size_t field(size_t at, int bytes) const { return number(kBmpFileHeaderBytes + at, bytes); }
  bool hasRuns() const { return coding_ == BmpCoding::Runs8 || coding_ == BmpCoding::Runs4; }
  size_t rowBytes() const { return bmpRowBytes(shape_.width, bits_); }
  const uint8_t* storedRow(int y) const { return file_.data() + start_ + y * rowBytes(); }
  uint8_t* pageRow(Image& page, int y) const { return page.row(topDown_ ? y : shape_.height - 1 - y); }

  void checkKind() const {
    const bool masks = (coding_ == BmpCoding::Masks || coding_ == BmpCoding::MasksWithAlpha) &&
                       headerBytes_ != kBmpOs2Header;
    const bool supported = (coding_ == BmpCoding::Plain &&
                            (bits_ == 24 || (bits_ <= 32 && std::has_single_bit(unsigned(bits_))))) ||
                           (coding_ == BmpCoding::Runs8 && bits_ == 8) ||
                           (coding_ == BmpCoding::Runs4 && bits_ == 4) ||
                           (masks && (bits_ == 16 || bits_ == 32));
    if (!supported)
      throw Error("a BMP of {} bits with compression {} is not supported", bits_, uint32_t(coding_));
  }

  void readPalette() {
    const bool core = headerBytes_ == kBmpCoreHeader;
    const size_t entryBytes = core ? 3 : 4;
    const size_t begin = kBmpFileHeaderBytes + headerBytes_;
    palette_.resize(std::min(size_t(1) << bits_, (start_ - begin) / entryBytes));
    if (palette_.empty()) throw Error("bad BMP: it lacks its palette");
    for (size_t i = 0; i < palette_.size(); ++i)
      std::reverse_copy(&file_[begin + i * entryBytes], &file_[begin + i * entryBytes] + 3,
                        palette_[i].begin());
    if (options_.kind == ChannelKind::Labels ||
        std::all_of(palette_.begin(), palette_.end(),
                    [](const auto& c) { return c[0] == c[1] && c[1] == c[2]; })) {
      shape_.channels = 1;
    }
  }

  /// Empty for plain grey, whose indices are its levels.
  Bytes labelPalette() const {
    Bytes entries;
    bool plainGrey = true;
    for (size_t i = 0; options_.kind == ChannelKind::Labels && i < palette_.size(); ++i) {
      entries.insert(entries.end(), {palette_[i][0], palette_[i][1], palette_[i][2], 255});
      plainGrey = plainGrey && std::ranges::count(palette_[i], i) == 3;
    }
    return plainGrey ? Bytes() : entries;
  }

  void readMasks() {
    if (coding_ == BmpCoding::Plain) {
      masks_ = bits_ == 16 ? std::array<uint32_t, 4>{0x7C00, 0x3E0, 0x1F, 0} : kBmpByteMasks;
      if (bits_ != 32 || !usesFourthByte()) masks_[3] = 0;
    } else {
      const int count = headerBytes_ >= kBmpAlphaHeader || coding_ == BmpCoding::MasksWithAlpha ? 4 : 3;
      for (int c = 0; c < count; ++c) masks_[c] = field(kBmpInfoHeader + 4 * c, 4);
    }
    if (masks_[3] != 0) shape_.channels = 4;
    for (const uint32_t mask : masks_) {
      const uint32_t maximum = mask == 0 ? 0 : mask >> std::countr_zero(mask);
      if (maximum > 65535) throw Error("a BMP with over 16 bits in a channel is not supported");
      if (maximum > 255) shape_.type = SampleType::U16;
    }
  }

  /// The fourth byte of a pixel is officially unused and zero, but many writers keep alpha there.
  bool usesFourthByte() const {
    for (size_t i = 0; i < shape_.pixels(); ++i) {
      if (file_[start_ + 4 * i + 3] != 0) return true;
    }
    return false;
  }

  std::optional<Resolution> readResolution() const {
    if (headerBytes_ == kBmpCoreHeader) return std::nullopt;
    const auto x = int32_t(field(24, 4));
    const auto y = int32_t(field(28, 4));
    if (x <= 0 || y <= 0) return std::nullopt;
    return Resolution{x / 100.0, y / 100.0, Resolution::Unit::Centimetre};
  }

  Bytes readProfile() const {
    if (headerBytes_ != kBmpV5Header || field(56, 4) != kBmpEmbeddedProfile) return {};
    const size_t begin = kBmpFileHeaderBytes + field(112, 4);
    const size_t end = begin + field(116, 4);
    if (end > file_.size()) throwCutShort();
    return {file_.data() + begin, file_.data() + end};
  }

  void paint(uint8_t* row, size_t x, size_t index) const {
    if (index >= palette_.size()) throw Error("bad BMP: a pixel's colour is not in its palette");
    if (shape_.channels == 1) {
      row[x] = options_.kind == ChannelKind::Labels ? index : palette_[index][0];
    } else {
      std::memcpy(row + 3 * x, palette_[index].data(), 3);
    }
  }

  template <class T>
  void unmask(const uint8_t* from, T* to) const {
    constexpr uint32_t kWhite = std::numeric_limits<T>::max();
    for (int x = 0; x < shape_.width; ++x, from += bits_ / 8) {
      const uint32_t pixel =
          from[0] | from[1] << 8 | (bits_ == 16 ? 0 : from[2] << 16 | uint32_t(from[3]) << 24);
      for (int c = 0; c < shape_.channels; ++c) {
        const int shift = std::countr_zero(masks_[c]) % 32;
        const uint32_t value = (pixel & masks_[c]) >> shift;
        *to++ = masks_[c] >> shift == kWhite || value == 0 ? value
                                                           : scaledLevel(value, masks_[c] >> shift, kWhite);
      }
    }
  }

  /// Calls `visit(x, y, index)` for each pixel that the runs name. Runs may reach into a row's padding.
  void walkRuns(const std::function<void(size_t, size_t, size_t)>& visit) const {
    enum : size_t { kEndOfRow, kEndOfImage, kJump };
    size_t x = 0;
    size_t y = 0;
    for (size_t at = start_; y < size_t(shape_.height);) {
      const size_t repeats = number(at++, 1);
      const size_t code = number(at++, 1);
      if (repeats == 0 && code == kEndOfImage) return;
      if (repeats == 0 && code <= kJump) {
        x = code == kEndOfRow ? 0 : x + number(at++, 1);
        y += code == kEndOfRow ? 1 : number(at++, 1);
        continue;
      }
      const size_t count = repeats != 0 ? repeats : code;
      if (x + count > rowBytes() * 8 / bits_) throw Error("bad BMP: a run is longer than its row");
      for (size_t i = 0; i < count; ++i, ++x) {
        const size_t byte = repeats != 0 ? code : number(at + i * bits_ / 8, 1);
        if (x < size_t(shape_.width)) visit(x, y, bits_ == 8 ? byte : i % 2 == 0 ? byte >> 4 : byte & 15);
      }
      if (repeats == 0) at += divideRoundingUp<size_t>(count * bits_, 16) * 2;
    }
  }

  /// Pixels that the runs pass over take the first colour.
  void decodeRuns(Image& page) const {
    for (int y = 0; y < shape_.height; ++y) {
      for (int x = 0; x < shape_.width; ++x) paint(page.row(y), x, 0);
    }
    walkRuns([&](size_t x, size_t y, size_t index) { paint(pageRow(page, int(y)), x, index); });
  }

  ByteSpan file_;
  ReadOptions options_;
  size_t start_ = 0;
  size_t headerBytes_ = 0;
  ImageShape shape_;
  bool topDown_ = false;
  int bits_ = 0;
  BmpCoding coding_ = BmpCoding::Plain;
  std::vector<std::array<uint8_t, 3>> palette_;
  /// Red, green, blue and alpha.
  std::array<uint32_t, 4> masks_{};
};

/// Pixels to a metre, along x and y. 0 stands for unknown.
std::array<size_t, 2> bmpResolution(const std::optional<Resolution>& resolution) {
  if (!resolution || resolution->unit == Resolution::Unit::None) return {};
  const double metres = resolution->unit == Resolution::Unit::Inch ? 0.0254 : 0.01;
  const double x = std::round(resolution->x / metres);
  const double y = std::round(resolution->y / metres);
  if (!(x >= 1 && x <= INT32_MAX && y >= 1 && y <= INT32_MAX)) return {};
  return {size_t(x), size_t(y)};
}

/// All that comes before the pixels. Alpha and a profile need the fifth version of the header.
Bytes formatBmpHeader(const ImageShape& shape, const Metadata& metadata) {
  const size_t profileBytes = metadata.icc.size();
  const size_t headerBytes = shape.hasAlpha() || profileBytes != 0 ? kBmpV5Header : kBmpInfoHeader;
  const size_t greys = shape.channels == 1 ? 256 : 0;
  const size_t start = kBmpFileHeaderBytes + headerBytes + 4 * greys;
  const size_t pixelBytes = bmpRowBytes(shape.width, 8 * shape.channels) * shape.height;
  if (start + pixelBytes + profileBytes > UINT32_MAX)
    throw Error("bmp cannot hold over 4 GiB; write png or tif");
  Bytes header = {'B', 'M'};
  const auto put = [&](std::initializer_list<size_t> words) {
    for (const size_t word : words) appendInteger(header, word, 4, ByteOrder::Little);
  };
  const size_t planesAndBits = 1 | 8 * shape.channels << 16;
  const std::array<size_t, 2> density = bmpResolution(metadata.resolution);
  put({start + pixelBytes + profileBytes, 0, start, headerBytes, size_t(shape.width), size_t(shape.height),
       planesAndBits, size_t(shape.hasAlpha() ? BmpCoding::Masks : BmpCoding::Plain), pixelBytes, density[0],
       density[1], greys, 0});
  if (headerBytes == kBmpV5Header) {
    constexpr size_t kPerceptualIntent = 4;
    for (const uint32_t mask : kBmpByteMasks) put({shape.hasAlpha() ? mask : 0});
    put({profileBytes != 0 ? kBmpEmbeddedProfile : kBmpSrgb});
    header.resize(header.size() + 48);  // Primaries and gammas, which neither of those uses.
    put({kPerceptualIntent, profileBytes != 0 ? start + pixelBytes - kBmpFileHeaderBytes : 0, profileBytes,
         0});
  }
  const Bytes& palette = metadata.palette;
  for (size_t i = 0; i < palette.size(); i += 4)
    header.insert(header.end(), {palette[i + 2], palette[i + 1], palette[i], 0});
  for (size_t grey = palette.size() / 4; grey < greys; ++grey) put({palette.empty() ? grey * 0x010101 : 0});
  return header;
}

void encodeBmp(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  to.sink.write(formatBmpHeader(page.shape(), metadata));
  const size_t channels = page.channels();
  const size_t used = page.shape().rowBytes();
  const size_t rowBytes = bmpRowBytes(page.width(), 8 * page.channels());
  writeRows(to.sink, page.height(), rowBytes, [&](int y, uint8_t* row) {
    std::fill(std::copy_n(page.row(page.height() - 1 - y), used, row), row + rowBytes, 0);
    for (size_t i = 0; channels > 1 && i < used; i += channels) std::swap(row[i], row[i + 2]);
  });
  if (!metadata.icc.empty()) to.sink.write(metadata.icc);
}

bool isBmp(ByteSpan bytes) {
  if (!asText(bytes).starts_with("BM") || bytes.size() < kBmpFileHeaderBytes + 4) return false;
  const size_t headerBytes = loadInteger(bytes, kBmpFileHeaderBytes, 4, ByteOrder::Little);
  return headerBytes == kBmpCoreHeader || (headerBytes >= kBmpInfoHeader && headerBytes <= kBmpV5Header);
}

}  // namespace

const ImageFormat kBmpFormat = {
    .name = "bmp",
    .capabilities = kHolds8Bit | kHoldsGrey | kHoldsRgb | kHoldsRgba,
    .recognises = isBmp,
    .makeDecoder = makeDecoder<BmpDecoder>,
    .makeEncoder = makeEncoder<StatelessEncoder<encodeBmp>>,
};

}  // namespace warpix
