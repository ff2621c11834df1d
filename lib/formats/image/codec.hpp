// What a format implements. ImageReader and ImageWriter do all that formats have in common.
#pragma once

#include "core/error.hpp"
#include "formats/image/image_file.hpp"
#include "io/numbers.hpp"

namespace warpix {

struct PageHeader {
  /// As stored, before any orientation. Its kind is Numbers if the file says that no channel is alpha.
  ImageShape shape;
  Metadata metadata;
  /// Other stored samples could decode to the same page.
  bool roundsSamples = false;
  /// What decoding on the host takes besides the page, whatever its reduction.
  uint64_t scratchBytes = 0;
};

/// Its source can seek and outlives it. readHeader() and decode() take turns, once for each page.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual int pageCount() const { return 1; }
  /// Refuses a page that is over a limit, or that the file is too short to hold.
  virtual PageHeader readHeader() = 0;
  /// `page` has the header's shape.
  virtual void decode(Image& page) = 0;
  /// The same pixels, warnings and errors, by a faster way where the format has one.
  virtual void decodeQuickly(Image& page, ThreadPool& /*threads*/) { decode(page); }
  /// As in ImageReader, after readHeader(). Sizes are as stored, and `shape` is the header's.
  virtual int reduceTo(Size /*least*/, ImageShape& /*shape*/) { return 1; }
  virtual std::optional<DeviceDecoding> deviceDecoding() const { return std::nullopt; }

  /// The reader collects them.
  Warnings warnings;
};

/// A page whose header has been read, for a device to decode.
struct DevicePage {
  const Decoder& decoder;
  /// Upright.
  ImageShape shape;
  int orientation;
  /// Stays empty if the page is left to the host.
  std::optional<Image>& image;
};

struct EncoderContext {
  ByteSink& sink;
  WriteOptions options;
  ThreadPool& threads;
};

/// Gets only pages that its format's Capabilities allow.
class Encoder {
 public:
  virtual ~Encoder() = default;
  virtual void encode(const Image& page, const Metadata& metadata) = 0;
};

enum Capability : unsigned {
  kHolds8Bit = 1U << 0,
  kHolds16Bit = 1U << 1,
  kHoldsFloat = 1U << 2,
  kRoundsFloat = 1U << 3,
  kHoldsGrey = 1U << 4,
  kHoldsGreyAlpha = 1U << 5,
  kHoldsRgb = 1U << 6,
  kHoldsRgba = 1U << 7,
  kHoldsPages = 1U << 8,
  /// Two or four channels, of which none is alpha.
  kHoldsVectors = 1U << 9,
  kHoldsManyChannels = 1U << 10,
  kSeeksWhileWriting = 1U << 11,
  /// Up to kMaxBands channels that are not vectors.
  kHoldsBands = 1U << 12,
  /// A second or fourth channel that is neither alpha nor part of a vector.
  kHoldsDataChannel = 1U << 13,
  /// Every LabelType.
  kHoldsAnyLabels = 1U << 14,

  kHoldsAnyDepth = kHolds8Bit | kHolds16Bit | kHoldsFloat,
  kHoldsAnyLayout = kHoldsGrey | kHoldsGreyAlpha | kHoldsRgb | kHoldsRgba,
};

constexpr size_t kPaletteEntries = 256;

/// A format is recognised by this many bytes, or by all of a shorter file.
constexpr size_t kSignatureBytes = 32;

struct ImageFormat {
  std::string_view name;
  /// Separated by spaces.
  std::string_view otherExtensions;
  unsigned capabilities = 0;
  int maxSide = kMaxSide;
  /// Null for "built in".
  std::string (*library)() = nullptr;
  bool (*recognises)(ByteSpan firstBytes) = nullptr;
  std::unique_ptr<Decoder> (*makeDecoder)(ByteSource&, const ReadOptions&) = nullptr;
  /// Decodes what it can of a batch of this format's pages. Null if only the host can decode.
  void (*decodeOnDevice)(Stream&, std::span<DevicePage>) = nullptr;
  /// Null if the format is only read.
  std::unique_ptr<Encoder> (*makeEncoder)(const EncoderContext&) = nullptr;
  /// Takes one frame from a pipe, and not a byte more. Null if frames cannot follow one another.
  /// Two bytes must be enough to recognise such a format.
  void (*skipFrame)(ByteSource&, const ReadOptions&) = nullptr;
  /// As the functions of these names, for pages and metadata that suit the format. Null if only the host can
  /// encode.
  void (*encodeOnDevice)(Stream&, const WriteOptions&, std::span<const PageToEncode>,
                         const FileTaker&) = nullptr;
  uint64_t (*deviceEncodingBytes)(const ImageShape&) = nullptr;

  bool has(unsigned capability) const { return (capabilities & capability) != 0; }
};

extern const ImageFormat kPngFormat, kJpegFormat, kTiffFormat, kWebpFormat, kNpyFormat, kPnmFormat,
    kPbmFormat, kPgmFormat, kPpmFormat, kPamFormat, kPfmFormat, kBmpFormat, kTgaFormat, kHdrFormat,
    kGifFormat, kPsdFormat, kAvifFormat, kHeicFormat;

/// The format of a file that starts with these bytes, or null.
const ImageFormat* recogniseImageFormat(ByteSpan firstBytes);

/// Refuses an empty image and one over a limit.
ImageShape checkedShape(uint64_t width, uint64_t height, uint64_t channels, SampleType type,
                        const ReadOptions& options);
int checkedPageCount(uint64_t pages);

/// Refuses a header whose pixels need more bytes than there are, even at the format's best compression.
void checkPlausibleSize(const ImageShape& shape, double fewestBytes, uint64_t availableBytes);

template <class ConcreteDecoder>
std::unique_ptr<Decoder> makeDecoder(ByteSource& source, const ReadOptions& options) {
  return std::make_unique<ConcreteDecoder>(source, options);
}

template <class ConcreteEncoder>
std::unique_ptr<Encoder> makeEncoder(const EncoderContext& context) {
  return std::make_unique<ConcreteEncoder>(context);
}

/// For formats that keep no state from page to page.
template <void (*encodePage)(const Image&, const Metadata&, const EncoderContext&)>
class StatelessEncoder final : public Encoder {
 public:
  explicit StatelessEncoder(const EncoderContext& context) : context_(context) {}
  void encode(const Image& page, const Metadata& metadata) override { encodePage(page, metadata, context_); }

 private:
  EncoderContext context_;
};

}  // namespace warpix
