// Reads PNG: ordinary files through libdeflate, which is over twice as fast, and the rest through libpng.
#include "formats/image/png/png.hpp"

#include <libdeflate.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/icc.hpp"
#include "formats/image/png/device_decoder.hpp"
#include "formats/image/png/encoder.hpp"
#include "formats/image/png/filter.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

/// libdeflate needs a second copy of the image, and libpng does not.
constexpr size_t kMostPngBytesInflatedAtOnce = size_t(128) << 20;
constexpr double kBestDeflateRatio = 1032;

void verifyPngChunk(const StoredPngChunk& chunk) {
  if (!chunk.hasRightChecksum()) {
    throw Error("bad PNG: the checksum of its {} chunk is wrong", printable(chunk.type));
  }
}

/// The number of bytes that a whole zlib stream gave, or nothing if it is damaged or they do not fit.
std::optional<size_t> inflateZlib(ByteSpan from, const Buffer& to) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  size_t size = 0;
  const auto result =
      libdeflate_zlib_decompress(inflater.get(), from.data(), from.size(), to.data(), to.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? std::optional(size) : std::nullopt;
}

/// libpng may never reach the stream's checksum, and accepts any number of bytes after the last row.
void verifyPngStream(const std::vector<StoredPngChunk>& chunks, uint64_t mostBytes) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  const Buffer discarded(size_t(256) << 10);
  for (const StoredPngChunk& chunk : chunks) {
    if (chunk.type != "IDAT") continue;
    stream.next_in = const_cast<uint8_t*>(chunk.content.data());
    stream.avail_in = uInt(chunk.content.size());
    int status = Z_OK;
    while (status == Z_OK) {
      stream.next_out = discarded.data();
      stream.avail_out = uInt(discarded.size());
      status = inflate(&stream, Z_NO_FLUSH);
      if (stream.total_out > mostBytes)
        throw Error("bad PNG: it holds more pixel data than its size has room for");
    }
    if (status == Z_STREAM_END) return;
    if (status != Z_BUF_ERROR)
      throw Error("bad PNG: {}", stream.msg != nullptr ? stream.msg : zError(status));
  }
  throw Error("bad PNG: its pixel data is cut short");
}

Bytes readPngProfile(ByteSpan content) {
  const size_t nameEnd = asText(content).find('\0');
  if (nameEnd == std::string_view::npos || nameEnd + 2 > content.size()) return {};
  const Buffer profile(std::min(kMaxIccBytes, content.size() * size_t(kBestDeflateRatio)));
  return {profile.data(), profile.data() + inflateZlib(content.subspan(nameEnd + 2), profile).value_or(0)};
}

std::optional<Resolution> readPngResolution(ByteSpan content) {
  if (content.size() != 9 || content[8] > 1) return std::nullopt;
  const auto x = double(loadInteger(content, 0, 4, ByteOrder::Big));
  const auto y = double(loadInteger(content, 4, 4, ByteOrder::Big));
  return content[8] == 1 ? resolutionPerMetre(x, y) : statedResolution(x, y, Resolution::Unit::None);
}

/// Takes the chunk if it is the first of its kind, and of the right size.
void readPngColour(const StoredPngChunk& chunk, ColourTags& tags) {
  for (const auto& [type, size, content] : kPngColourChunks) {
    if (chunk.type == type && chunk.content.size() == size && (tags.*content).empty())
      append(tags.*content, chunk.content);
  }
}

/// Errors unwind through libpng, whose memory the destructor then frees.
class LibpngReader {
 public:
  explicit LibpngReader(ByteSpan file)
      : source_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  LibpngReader(const LibpngReader&) = delete;
  LibpngReader& operator=(const LibpngReader&) = delete;
  ~LibpngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void read(Image& page, bool indices, bool hasEnd) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, &source_, [](png_structp png, png_bytep to, size_t count) {
      static_cast<ByteSource*>(png_get_io_ptr(png))->read(to, count);
    });
    png_set_user_limits(png_, kMaxSide, kMaxSide);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr,
                                -1);  // All but pixels and transparency.
    png_read_info(png_, info_);
    indices ? png_set_packing(png_) : png_set_expand(png_);
    png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != page.shape().rowBytes())
      throw Error("bad PNG: its tRNS chunk is invalid");
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < page.height(); ++y) png_read_row(png_, page.row(y), nullptr);
    }
    if (hasEnd) png_read_end(png_, nullptr);
  }

 private:
  [[noreturn]] static void fail(png_structp /*png*/, const char* message) {
    throw Error("bad PNG: {}", message);
  }

  ByteSource source_;
  png_structp png_;
  png_infop info_;
};

class PngDecoder final : public Decoder {
 public:
  PngDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}

  PageHeader readHeader() override {
    if (!asText(file_).starts_with(kPngSignature)) throw Error("bad PNG: its signature is damaged");
    constexpr size_t kFieldsOffset = 16;
    const auto field = [&](size_t at, int size) {
      return loadInteger(file_, kFieldsOffset + at, size, ByteOrder::Big);
    };
    const uint64_t depth = field(8, 1);
    const uint64_t colourType = field(9, 1);
    if (asText(file_.subspan(8, 8)) != std::string_view("\0\0\0\rIHDR", 8))
      throw Error("bad PNG: it has no header");
    indices_ = options_.kind == ChannelKind::Labels && (colourType & kPngPaletteBit) != 0;
    const int channels =
        indices_ ? 1
                 : ((colourType & kPngColourBit) != 0 ? 3 : 1) + ((colourType & kPngAlphaBit) != 0 ? 1 : 0);
    PageHeader header{checkedShape(field(0, 4), field(4, 4), channels,
                                   depth == 16 ? SampleType::U16 : SampleType::U8, options_)};
    ordinary_ = (depth == 8 || depth == 16) && (colourType & ~(kPngColourBit | kPngAlphaBit)) == 0 &&
                field(10, 3) == 0;
    chunks_ = listPngChunks(file_);
    for (const StoredPngChunk& chunk : chunks_) interpret(chunk, header);
    // An animation may have lost frames. Otherwise, the checksum of the zlib stream tells if all is there.
    if (!hasEnd() &&
        (compressedBytes_ == 0 || std::ranges::count(chunks_, "acTL", &StoredPngChunk::type) != 0))
      throwCutShort();
    if (compressedBytes_ == 0) throw Error("bad PNG: it has no pixel data");
    const int storedChannels = (colourType & kPngPaletteBit) != 0 ? 1 : channels;
    const double bits = double(header.shape.pixels()) * double(depth) * storedChannels;
    if (depth <= 16) checkPlausibleSize(header.shape, bits / 8 / kBestDeflateRatio, compressedBytes_);
    // Each row has a filter byte. Interlacing makes up to twice the rows, each of which may end within a
    // byte.
    const uint64_t height = header.shape.height;
    const uint64_t rowBits = uint64_t(header.shape.width) * depth * storedChannels;
    mostFilteredBytes_ =
        height * (divideRoundingUp(rowBits, uint64_t(8)) + 1) + (field(12, 1) != 0 ? 4 * height + 16 : 0);
    header.scratchBytes = file_.size();
    shape_ = header.shape;
    hasExif_ = !header.metadata.exif.empty();
    return header;
  }

  void decode(Image& page) override {
    for (const StoredPngChunk& chunk : chunks_) {
      if (chunk.bearsOnPixels()) verifyPngChunk(chunk);
    }
    if (ordinary_ && hasRegularPngChunks(chunks_) && decodeOrdinary(page)) return;
    verifyPngStream(chunks_, mostFilteredBytes_);
    LibpngReader(file_).read(page, indices_, hasEnd());
    if (!hasEnd()) warnings.add("its end marker is missing, but all pixels are there");
  }

  std::optional<DeviceDecoding> deviceDecoding() const override {
    return pngDeviceDecoding(chunks_, shape_, hasExif_);
  }

  static void decodeOnDevice(Stream& stream, std::span<DevicePage> pages) {
    std::vector<DevicePng> files;
    for (DevicePage& page : pages) {
      const auto& decoder = static_cast<const PngDecoder&>(page.decoder);
      if (decoder.deviceDecoding())
        files.push_back({decoder.chunks_, page.shape, page.orientation, page.image});
    }
    decodePngsOnDevice(stream, files);
  }

 private:
  bool hasEnd() const { return chunks_.back().type == "IEND"; }

  void interpret(const StoredPngChunk& chunk, PageHeader& header) {
    if (chunk.type == "IDAT") {
      compressedBytes_ += chunk.content.size();
    } else if (chunk.type == "fdAT") {
      throw Error("an animated PNG is not supported; split it into frames first");
    } else if (!chunk.bearsOnPixels() && !chunk.hasRightChecksum()) {
      warnings.add("the checksum of its {} chunk is wrong, so that is left out", printable(chunk.type));
    } else if (chunk.type == "pHYs") {
      header.metadata.resolution = readPngResolution(chunk.content);
    } else if (indices_ && (chunk.type == "PLTE" || chunk.type == "tRNS")) {
      addToPngPalette(chunk, header.metadata.palette);
    } else if (chunk.type == "tRNS" && !header.shape.hasAlpha()) {
      ++header.shape.channels;
      ordinary_ = false;
    } else if (chunk.type == "eXIf") {
      header.metadata.exif = withoutExifPrefix(chunk.content);
    } else if (chunk.type == "iCCP" && !sawProfile_) {
      header.metadata.icc = readPngProfile(chunk.content);
      sawProfile_ = true;
    } else if (chunk.isCritical() && chunk.type != "IHDR" && chunk.type != "IEND") {
      ordinary_ = false;
    } else if (compressedBytes_ == 0) {  // Viewers ignore colour chunks after the pixels.
      readPngColour(chunk, header.metadata.colour);
    }
  }

  /// False for anything irregular, which libpng then accepts or explains.
  bool decodeOrdinary(Image& page) const {
    const size_t rowBytes = page.shape().rowBytes();
    const size_t filteredBytes = (rowBytes + 1) * page.height();
    if (filteredBytes > kMostPngBytesInflatedAtOnce) return false;
    const Buffer compressed(compressedBytes_);
    uint8_t* end = compressed.data();
    for (const StoredPngChunk& chunk : chunks_) {
      if (chunk.type == "IDAT") end = std::copy(chunk.content.begin(), chunk.content.end(), end);
    }
    const Buffer filtered(filteredBytes);
    if (inflateZlib({compressed.data(), compressed.size()}, filtered) != filteredBytes) return false;
    const Bytes zeros(rowBytes + kBufferSlack);
    for (int y = 0; y < page.height(); ++y) {
      const uint8_t* from = filtered.data() + y * (rowBytes + 1);
      if (PngFilter(*from) > PngFilter::Paeth) return false;
      const PngRow row{rowBytes, size_t(page.shape().pixelBytes()), y == 0 ? zeros.data() : page.row(y - 1)};
      undoPngFilter(PngFilter(*from), row, from + 1, page.row(y));
    }
    if (page.type() == SampleType::U16) {
      for (int y = 0; y < page.height(); ++y) swapBytes(page.row(y), rowBytes / 2, 2);
    }
    return true;
  }

  ByteSpan file_;
  ReadOptions options_;
  std::vector<StoredPngChunk> chunks_;
  ImageShape shape_;
  size_t compressedBytes_ = 0;
  uint64_t mostFilteredBytes_ = 0;
  /// 8 or 16 bits, with no palette, transparent colour or interlacing.
  bool ordinary_ = false;
  bool indices_ = false;
  bool sawProfile_ = false;
  bool hasExif_ = false;
};

}  // namespace

const ImageFormat kPngFormat = {
    .name = "png",
    .capabilities = kHolds8Bit | kHolds16Bit | kHoldsAnyLayout,
    .library =
        [] {
          return fmt::format("libpng {}, libdeflate {}", png_get_libpng_ver(nullptr),
                             LIBDEFLATE_VERSION_STRING);
        },
    .recognises = [](ByteSpan bytes) { return asText(bytes).starts_with(kPngSignature.substr(0, 4)); },
    .makeDecoder = makeDecoder<PngDecoder>,
    .decodeOnDevice = PngDecoder::decodeOnDevice,
    .makeEncoder = makeEncoder<StatelessEncoder<encodePng>>,
    .encodeOnDevice = encodePngsOnDevice,
    .deviceEncodingBytes = pngRowsScratchBytes,
};

}  // namespace warpix
