// Baseline JPEG with the standard Huffman tables. A large image is coded in bands. libjpeg-turbo writes every
// header, and codes the images that are on the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "formats/image/exif.hpp"
#include "formats/image/jpeg/encoder.hpp"
#include "formats/image/jpeg/jpeg.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

constexpr int kDefaultJpegQuality = 95;
constexpr size_t kMostUnbandedJpegPixels = size_t(4) << 20;
/// One row of the widest image fits, and so does the count in a 16-bit restart interval.
constexpr int kMcusPerJpegBand = 8192;
constexpr size_t kMaxJpegSegmentBytes = 65533;
constexpr uint8_t kJpegFrameMarker = 0xC0;
constexpr uint8_t kJpegScanMarker = 0xDA;

bool fitsJpegExif(const Metadata& metadata) {
  return !metadata.exif.empty() && metadata.exif.size() <= kMaxJpegExifBytes;
}

/// Makes one whole JPEG file in memory.
class JpegCompressor {
 public:
  JpegCompressor() {
    codec_.err = jpeg_std_error(&errors_);
    errors_.error_exit = throwJpegError;
    jpeg_create_compress(&codec_);
    codec_.client_data = this;
    codec_.dest = &output_;
  }
  JpegCompressor(const JpegCompressor&) = delete;
  JpegCompressor& operator=(const JpegCompressor&) = delete;
  ~JpegCompressor() { jpeg_destroy_compress(&codec_); }

  Bytes compress(const ImageView& image, const Metadata& metadata, const WriteOptions& options,
                 int restartInterval) {
    expectedBytes_ += image.shape.pixels() / 2;
    start(image.shape, metadata, options, restartInterval);
    std::array<JSAMPROW, 16> rows{};
    while (codec_.next_scanline < codec_.image_height) {
      const int first = int(codec_.next_scanline);
      const int count = std::min(int(rows.size()), image.shape.height - first);
      for (int i = 0; i < count; ++i) rows[i] = image.row(first + i);
      jpeg_write_scanlines(&codec_, rows.data(), count);
    }
    jpeg_finish_compress(&codec_);
    return takeFile();
  }

  /// Instead of compress(): a file without metadata, up to its coded blocks.
  Bytes header(const ImageShape& shape, const WriteOptions& options, int restartInterval) {
    start(shape, {}, options, restartInterval);
    JSAMPROW none = nullptr;
    jpeg_write_scanlines(&codec_, &none, 0);  // The first call writes the tables and the scan's header.
    return takeFile();
  }

  /// The tables in that header, for luma (0) or chroma (1). They last as long as this object.
  JpegComponentTables tables(int index) const {
    const auto huffman = [](const JHUFF_TBL* table) {
      return JpegHuffmanTable{std::span(table->bits).subspan(1), table->huffval};
    };
    return {codec_.quant_tbl_ptrs[index]->quantval, huffman(codec_.dc_huff_tbl_ptrs[index]),
            huffman(codec_.ac_huff_tbl_ptrs[index])};
  }

 private:
  void start(const ImageShape& shape, const Metadata& metadata, const WriteOptions& options,
             int restartInterval) {
    codec_.image_width = shape.width;
    codec_.image_height = shape.height;
    codec_.input_components = shape.channels;
    codec_.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec_);
    jpeg_set_quality(&codec_, options.quality.value_or(kDefaultJpegQuality), TRUE);
    if (!options.subsampleChroma) codec_.comp_info->h_samp_factor = codec_.comp_info->v_samp_factor = 1;
    codec_.restart_interval = restartInterval;
    jpeg_start_compress(&codec_, TRUE);
    writeMetadata(metadata);
  }

  Bytes takeFile() {
    file_.resize(file_.size() - output_.free_in_buffer);
    return std::move(file_);
  }

  static boolean grow(j_compress_ptr codec) {
    auto& self = *static_cast<JpegCompressor*>(codec->client_data);
    Bytes& file = self.file_;
    const size_t used = file.size();
    file.resize(used + std::max(used, self.expectedBytes_));
    codec->dest->next_output_byte = file.data() + used;
    codec->dest->free_in_buffer = file.size() - used;
    return TRUE;
  }

  void writeMetadata(const Metadata& metadata) {
    if (fitsJpegExif(metadata)) {
      Bytes segment(kExifPrefix.begin(), kExifPrefix.end());
      append(segment, metadata.exif);
      jpeg_write_marker(&codec_, kJpegExifMarker, segment.data(), segment.size());
    }
    if (!metadata.icc.empty()) jpeg_write_icc_profile(&codec_, metadata.icc.data(), metadata.icc.size());
  }

  Bytes file_;
  size_t expectedBytes_ = 1024;
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr output_{nullptr, 0, [](j_compress_ptr codec) { grow(codec); }, grow,
                               [](j_compress_ptr) {}};
  jpeg_compress_struct codec_{};
};

/// The offset just after the first segment with this marker, in a file that libjpeg wrote.
size_t endOfJpegSegment(const Bytes& file, uint8_t marker) {
  for (size_t at = 2;;) {
    const bool found = file[at + 1] == marker;
    at += 2 + loadInteger(file, at + 2, 2, ByteOrder::Big);
    if (found) return at;
  }
}

void setJpegSize(Bytes& file, const ImageShape& shape) {
  // The frame header ends with the height, the width, the number of components and 3 bytes for each.
  size_t at = endOfJpegSegment(file, kJpegFrameMarker) - 3 * shape.channels - 5;
  for (const int side : {shape.height, shape.width}) {
    file[at++] = side >> 8;
    file[at++] = side & 255;
  }
}

/// Replaces the 1:1 that libjpeg wrote. JFIF holds whole numbers, so centimetres are kept only if they are
/// exact.
void setJfifDensity(Bytes& file, const std::optional<Resolution>& resolution) {
  using enum Resolution::Unit;
  if (!resolution) return;
  auto [x, y, unit] = *resolution;
  const auto isWhole = [](double value) { return std::abs(value - std::round(value)) < 1e-6; };
  if (unit == Centimetre && !(isWhole(x) && isWhole(y))) unit = Inch;
  const auto density = wholeResolution(*resolution, metresOf(unit), UINT16_MAX);
  if (!density) return;
  constexpr size_t kUnitOffset = 13;
  Bytes fields = {uint8_t(unit)};
  for (const uint32_t value : *density) appendInteger(fields, value, 2, ByteOrder::Big);
  std::ranges::copy(fields, &file[kUnitOffset]);
}

/// The segments that JpegCompressor has libjpeg write.
void appendJpegMetadata(Bytes& file, const Metadata& metadata) {
  const auto appendSegment = [&](uint8_t marker, std::string_view prefix, ByteSpan content) {
    const size_t length = 2 + prefix.size() + content.size();
    append(file, std::array<uint8_t, 4>{0xFF, marker, uint8_t(length >> 8), uint8_t(length)});
    append(file, asBytes(prefix));
    append(file, content);
  };
  if (fitsJpegExif(metadata)) appendSegment(kJpegExifMarker, kExifPrefix, metadata.exif);
  // A profile comes in parts, each with its number and their count.
  std::array<char, 14> prefix{"ICC_PROFILE"};
  constexpr size_t kPartBytes = kMaxJpegSegmentBytes - prefix.size();
  prefix[13] = char(divideRoundingUp(metadata.icc.size(), kPartBytes));
  for (size_t at = 0; at < metadata.icc.size(); at += kPartBytes) {
    prefix[12] = char(at / kPartBytes + 1);
    appendSegment(kJpegIccMarker, {prefix.data(), prefix.size()},
                  ByteSpan(metadata.icc).subspan(at, std::min(kPartBytes, metadata.icc.size() - at)));
  }
}

/// The headers of a batch. libjpeg writes one of each kind, and the others differ in size and metadata.
class JpegHeaders {
 public:
  JpegHeaders(const WriteOptions& options, int likelyChannels) : options_(options) {
    kinds_[{likelyChannels, 0}] = first_.header({1, 1, likelyChannels}, options, 0);
  }

  JpegScanOptions scanOptions() const {
    return {{first_.tables(0), first_.tables(1)}, options_.subsampleChroma};
  }

  /// Valid until the next call.
  ByteSpan of(const ImageShape& shape, const Metadata& metadata, int restartInterval) {
    Bytes& bare = kinds_[{shape.channels, restartInterval}];
    if (bare.empty()) bare = JpegCompressor().header(shape, options_, restartInterval);
    setJpegSize(bare, shape);
    const size_t jfifEnd = endOfJpegSegment(bare, JPEG_APP0);
    header_.clear();
    append(header_, ByteSpan(bare).first(jfifEnd));
    setJfifDensity(header_, metadata.resolution);
    appendJpegMetadata(header_, metadata);
    append(header_, ByteSpan(bare).subspan(jfifEnd));
    return header_;
  }

 private:
  WriteOptions options_;
  JpegCompressor first_;
  /// By channels and restart interval.
  std::map<std::pair<int, int>, Bytes> kinds_;
  Bytes header_;
};

/// A restart marker resets all that one row of blocks hands to the next. So bands that were compressed as
/// images of their own join into the file that libjpeg would write with that restart interval.
class JpegBands {
 public:
  JpegBands(const ImageView& page, const WriteOptions& options) : page_(page), height_(page.shape.height) {
    if (page.shape.pixels() <= kMostUnbandedJpegPixels) return;
    const int mcuSide = page.shape.channels == 3 && options.subsampleChroma ? 16 : 8;
    const int mcusPerRow = divideRoundingUp(page.shape.width, mcuSide);
    const int mcuRows = kMcusPerJpegBand / mcusPerRow;
    height_ = mcuRows * mcuSide;
    restartInterval_ = mcuRows * mcusPerRow;
  }

  size_t count() const { return divideRoundingUp(page_.shape.height, height_); }
  int restartInterval() const { return restartInterval_; }

  ImageView view(size_t i) const {
    ImageView band = page_;
    band.data = band.row(int(i) * height_);
    band.shape.height = std::min(height_, page_.shape.height - int(i) * height_);
    return band;
  }

  uint8_t markerAfter(size_t i) const { return i + 1 == count() ? JPEG_EOI : JPEG_RST0 + i % 8; }

 private:
  ImageView page_;
  int height_;
  int restartInterval_ = 0;
};

}  // namespace

void encodeJpeg(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  const Metadata none;
  const JpegBands bands(page.view(), to.options);
  std::vector<Bytes> files(bands.count());
  to.threads.forEach(files.size(), [&](size_t i) {
    files[i] = JpegCompressor().compress(bands.view(i), i == 0 ? metadata : none, to.options,
                                         bands.restartInterval());
    if (files.size() > 1) files[i].shrink_to_fit();
  });
  setJpegSize(files.front(), page.shape());
  setJfifDensity(files.front(), metadata.resolution);
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].back() = bands.markerAfter(i);
    to.sink.write(ByteSpan(files[i]).subspan(i == 0 ? 0 : endOfJpegSegment(files[i], kJpegScanMarker)));
  }
}

void encodeJpegsOnDevice(Stream& stream, const WriteOptions& options, std::span<const PageToEncode> pages,
                         const FileTaker& take) {
  std::vector<JpegBand> all;
  for (const PageToEncode& each : pages) {
    const JpegBands bands(each.page->view(), options);
    for (size_t i = 0; i < bands.count(); ++i) all.push_back({bands.view(i), bands.markerAfter(i)});
  }
  JpegHeaders headers(options, pages.front().page->channels());
  const CompressedJpegScans scans = compressJpegScans(stream, all, headers.scanOptions());
  for (size_t i = 0, bandsDone = 0, start = 0; i < pages.size(); ++i) {
    const auto [page, metadata] = pages[i];
    const JpegBands bands(page->view(), options);
    bandsDone += bands.count();
    const size_t end = scans.ends[bandsDone - 1];
    take(i, std::array<ByteSpan, 2>{headers.of(page->shape(), *metadata, bands.restartInterval()),
                                    scans.all.bytes().subspan(start, end - start)});
    start = end;
  }
}

uint64_t jpegDeviceEncodingBytes(const ImageShape& shape) {
  // 4:4:4 has the most bands.
  const JpegBands bands({.shape = shape}, {.subsampleChroma = false});
  return bands.count() * jpegScanScratchBytes(bands.view(0).shape);
}

}  // namespace warpix
