// The Netpbm family: PBM, PGM and PPM, plain and raw, with PAM and PFM. Images in a row are pages.
#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "formats/image/codec.hpp"
#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

bool isPnmSpace(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

/// Whether the bytes start with "P" and one of the letters.
bool startsWithPnmKind(ByteSpan bytes, std::string_view letters) {
  return bytes.size() >= 2 && bytes[0] == 'P' && letters.find(char(bytes[1])) != std::string_view::npos &&
         (bytes.size() == 2 || isPnmSpace(bytes[2]) || bytes[2] == '#');
}

constexpr std::string_view kPnmKinds = "1234567fF";

/// Words between white space and comments.
class PnmScanner {
 public:
  explicit PnmScanner(ByteSource& source) : source_(source) {}

  /// The next byte that is neither.
  int visibleByte() {
    int byte = nextByte();
    while (isPnmSpace(byte)) byte = nextByte();
    if (byte < 0) throwCutShort();
    return byte;
  }

  /// It also takes the one byte that ends the word.
  std::string word() {
    constexpr size_t kLongest = 64;
    std::string text;
    for (end_ = visibleByte(); end_ >= 0 && !isPnmSpace(end_); end_ = nextByte()) {
      if (text.size() == kLongest) throw Error("the PNM file is damaged: a word never ends");
      text += char(end_);
    }
    return text;
  }

  uint64_t number() {
    const std::string text = word();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw Error("the PNM file is damaged: '{}' stands where a whole number belongs", printable(text));
    }
    return value;
  }

  /// Takes the line feed of a CR LF that ended the last word, and says whether there was one.
  bool acceptLineFeed() { return end_ == '\r' && asText(source_.peek(1)) == "\n" && source_.get() != 0; }

  std::string restOfLine() {
    std::string text;
    while (end_ != '\n' && end_ >= 0) text += char(end_ = source_.get());
    return text;
  }

 private:
  /// A comment reads as the line break that ends it.
  int nextByte() {
    int byte = source_.get();
    if (byte != '#') return byte;
    while (byte >= 0 && byte != '\n' && byte != '\r') byte = source_.get();
    return byte;
  }

  ByteSource& source_;
  int end_ = 0;
};

struct PnmHeader {
  /// The letter after "P".
  char kind = 0;
  ImageShape shape;
  uint32_t maximum = 1;
  ByteOrder order = ByteOrder::Big;

  bool isPlain() const { return kind >= '1' && kind <= '3'; }
  bool isFloat() const { return kind == 'f' || kind == 'F'; }
  size_t rowSamples() const { return size_t(shape.width) * shape.channels; }
  /// In the plain kinds, at the least.
  uint64_t rowBytes() const { return kind == '4' ? divideRoundingUp(shape.width, 8) : shape.rowBytes(); }
};

struct PnmFields {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t channels = 0;
  uint64_t maximum = 0;
  std::string tupleType;
};

PnmFields readPamFields(PnmScanner& scanner) {
  PnmFields fields;
  for (std::string key = scanner.word(); key != "ENDHDR"; key = scanner.word()) {
    if (key == "WIDTH") {
      fields.width = scanner.number();
    } else if (key == "HEIGHT") {
      fields.height = scanner.number();
    } else if (key == "DEPTH") {
      fields.channels = scanner.number();
    } else if (key == "MAXVAL") {
      fields.maximum = scanner.number();
    } else if (key == "TUPLTYPE") {
      fields.tupleType = trimmed(scanner.restOfLine());
    } else {
      throw Error("the PAM header is damaged: '{}' is no field", printable(key));
    }
    if (fields.tupleType.starts_with("CMYK")) throw Error("CMYK is not read from PAM; convert it to RGB");
  }
  return fields;
}

PnmHeader readPnmHeader(ByteSource& source, const ReadOptions& options) {
  PnmScanner scanner(source);
  const std::string magic = scanner.word();
  if (magic.size() != 2 || !startsWithPnmKind(asBytes(magic), kPnmKinds))
    throw Error("the PNM header is damaged");
  const bool windowsLines = scanner.acceptLineFeed();
  PnmHeader header{.kind = magic[1]};
  const bool colour = header.kind == '3' || header.kind == '6' || header.kind == 'F';
  const PnmFields fields =
      header.kind == '7'
          ? readPamFields(scanner)
          : PnmFields{scanner.number(), scanner.number(), colour ? 3U : 1U,
                      header.kind == '1' || header.kind == '4' || header.isFloat() ? 1 : scanner.number()};
  if (header.isFloat()) {
    const double scale = parseNumber(scanner.word()).value_or(0);
    if (!std::isnormal(scale)) throw Error("the PFM header is damaged: its scale is no number, or 0");
    if (scale < 0) header.order = ByteOrder::Little;
  }
  if (windowsLines) scanner.acceptLineFeed();
  if (fields.maximum < 1 || fields.maximum > 65535) {
    throw Error("the PNM maximum is {}, and must be from 1 to 65535", fields.maximum);
  }
  header.maximum = fields.maximum;
  const SampleType type = header.isFloat()       ? SampleType::F32
                          : fields.maximum > 255 ? SampleType::U16
                                                 : SampleType::U8;
  header.shape = checkedShape(fields.width, fields.height, fields.channels, type, options);
  // Planes beyond those that the tuple type names are not alpha.
  const std::string tuple = lowerCase(fields.tupleType);
  const bool namesAlpha = tuple.empty() || tuple.ends_with("alpha") || tuple == "rgba";
  if (header.shape.hasAlpha() && !namesAlpha) header.shape.kind = ChannelKind::Numbers;
  return header;
}

void checkPnmSample(uint64_t value, const PnmHeader& header) {
  if (value > header.maximum)
    throw Error("a sample is {}, over the file's maximum of {}", value, header.maximum);
}

uint32_t readPlainSample(PnmScanner& scanner, const PnmHeader& header) {
  const uint64_t value = header.kind == '1' ? uint8_t(scanner.visibleByte() - '0') : scanner.number();
  checkPnmSample(value, header);
  return header.kind == '1' ? 1 - value : value;
}

void skipPnmImage(ByteSource& source, const ReadOptions& options) {
  const PnmHeader header = readPnmHeader(source, options);
  if (!header.isPlain()) return source.skip(header.rowBytes() * header.shape.height);
  PnmScanner scanner(source);
  for (size_t i = 0; i < header.rowSamples() * header.shape.height; ++i) readPlainSample(scanner, header);
}

class PnmDecoder final : public Decoder {
 public:
  PnmDecoder(ByteSource& source, const ReadOptions& options) : source_(source), options_(options) {
    do {
      pages_ = checkedPageCount(pages_ + 1);
      skipPnmImage(source, options);
      while (!source.peek(1).empty() && isPnmSpace(source.peek(1)[0])) source.get();
    } while (startsWithPnmKind(source.peek(3), kPnmKinds));
    source.seek(0);
  }

  int pageCount() const override { return pages_; }

  PageHeader readHeader() override {
    header_ = readPnmHeader(source_, options_);
    return {header_.shape};
  }

  void decode(Image& page) override {
    if (header_.isFloat()) return decodeFloats(page);
    if (header_.kind == '4') return decodeBits(page);
    page.type() == SampleType::U8 ? decodeIntegers<uint8_t>(page) : decodeIntegers<uint16_t>(page);
  }

 private:
  void decodeFloats(Image& page) {
    for (int y = page.height() - 1; y >= 0; --y) {
      source_.read(page.row(y), header_.rowBytes());
      if (header_.order == ByteOrder::Big) swapBytes(page.row(y), header_.rowSamples(), 4);
    }
  }

  void decodeBits(Image& page) {
    Bytes bits(header_.rowBytes());
    for (int y = 0; y < page.height(); ++y) {
      source_.read(bits.data(), bits.size());
      uint8_t* row = page.row(y);
      for (int x = 0; x < page.width(); ++x) row[x] = packedSample(bits.data(), x, 1) != 0 ? 0 : 255;
    }
  }

  template <class T>
  void decodeIntegers(Image& page) {
    constexpr uint32_t kWhite = std::numeric_limits<T>::max();
    const size_t samples = header_.rowSamples();
    PnmScanner scanner(source_);
    if (!header_.isPlain()) readRows(source_, page);
    for (int y = 0; y < page.height(); ++y) {
      T* row = page.row<T>(y);
      if (header_.isPlain()) {
        std::generate_n(row, samples, [&] { return T(readPlainSample(scanner, header_)); });
      } else {
        swapBytes(page.row(y), samples, sizeof(T));
      }
      if (header_.maximum == kWhite) continue;
      checkPnmSample(*std::max_element(row, row + samples), header_);
      if (options_.kind == ChannelKind::Labels) continue;
      for (size_t i = 0; i < samples; ++i) row[i] = T(scaledLevel(row[i], header_.maximum, kWhite));
    }
  }

  ByteSource& source_;
  ReadOptions options_;
  int pages_ = 0;
  PnmHeader header_;
};

void writePnmSamples(const Image& page, ByteSink& sink) {
  if (page.type() == SampleType::U8) return writeRows(sink, page);
  const size_t rowBytes = page.shape().rowBytes();
  writeRows(sink, page.height(), rowBytes, [&](int y, uint8_t* to) {
    std::memcpy(to, page.row(y), rowBytes);
    swapBytes(to, rowBytes / 2, 2);
  });
}

void encodePam(const Image& page, const Metadata& /*metadata*/, const EncoderContext& to) {
  to.sink.write(fmt::format("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}{}\nENDHDR\n",
                            page.width(), page.height(), page.channels(), int(whiteOf(page.type())),
                            page.channels() < 3 ? "GRAYSCALE" : "RGB",
                            page.shape().hasAlpha() ? "_ALPHA" : ""));
  writePnmSamples(page, to.sink);
}

/// As PGM, PPM or PAM, whichever the channels call for.
void encodePnm(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  if (page.shape().hasAlpha()) return encodePam(page, metadata, to);
  to.sink.write(fmt::format("P{}\n{} {}\n{}\n", page.channels() == 1 ? 5 : 6, page.width(), page.height(),
                            int(whiteOf(page.type()))));
  writePnmSamples(page, to.sink);
}

void encodePbm(const Image& page, const Metadata& /*metadata*/, const EncoderContext& to) {
  if (!holdsOnlyBlackAndWhite(page))
    throw Error("pbm holds only black and white, and the result has greys; write pgm (-f pgm) or png");
  to.sink.write(fmt::format("P4\n{} {}\n", page.width(), page.height()));
  const size_t rowBytes = divideRoundingUp(page.width(), 8);
  writeRows(to.sink, page.height(), rowBytes,
            [&](int y, uint8_t* bits) { packBilevelRow(page.row(y), page.width(), 0, bits); });
}

void encodePfm(const Image& page, const Metadata& /*metadata*/, const EncoderContext& to) {
  to.sink.write(
      fmt::format("P{}\n{} {}\n-1.0\n", page.channels() == 1 ? 'f' : 'F', page.width(), page.height()));
  const size_t rowBytes = page.shape().rowBytes();
  writeRows(to.sink, page.height(), rowBytes,
            [&](int y, uint8_t* row) { std::memcpy(row, page.row(page.height() - 1 - y), rowBytes); });
}

template <auto encodePage, char... kKinds>
constexpr ImageFormat pnmVariant(std::string_view name, unsigned capabilities) {
  return {
      .name = name,
      .capabilities = capabilities | kHoldsPages,
      .recognises = [](ByteSpan bytes) { return startsWithPnmKind(bytes, std::string{kKinds...}); },
      .makeDecoder = makeDecoder<PnmDecoder>,
      .makeEncoder = makeEncoder<StatelessEncoder<encodePage>>,
      .skipFrame = skipPnmImage,
  };
}

constexpr unsigned kHoldsIntegers = kHolds8Bit | kHolds16Bit;

}  // namespace

// "pnm" names no content of its own: what is read is always one of the other five.
const ImageFormat kPnmFormat = pnmVariant<encodePnm>("pnm", kHoldsIntegers | kHoldsAnyLayout);
const ImageFormat kPbmFormat = pnmVariant<encodePbm, '1', '4'>("pbm", kHolds8Bit | kHoldsGrey);
const ImageFormat kPgmFormat = pnmVariant<encodePnm, '2', '5'>("pgm", kHoldsIntegers | kHoldsGrey);
const ImageFormat kPpmFormat = pnmVariant<encodePnm, '3', '6'>("ppm", kHoldsIntegers | kHoldsRgb);
const ImageFormat kPamFormat =
    pnmVariant<encodePam, '7'>("pam", kHoldsIntegers | kHoldsAnyLayout | kHoldsDataChannel);
const ImageFormat kPfmFormat = pnmVariant<encodePfm, 'f', 'F'>("pfm", kHoldsFloat | kHoldsGrey | kHoldsRgb);

}  // namespace warpix
