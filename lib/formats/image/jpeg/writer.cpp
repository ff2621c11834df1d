// Baseline JPEG with the standard Huffman tables. A large image is coded in bands. libjpeg-turbo writes every
// header, and codes the images that are on the host.
#include <algorithm>
#include <array>

#include "formats/image/exif.hpp"
#include "formats/image/jpeg/encoder.hpp"
#include "formats/image/jpeg/jpeg.hpp"

namespace warpix {
namespace {

constexpr int kDefaultJpegQuality = 95;
constexpr size_t kMostUnbandedJpegPixels = size_t(4) << 20;
/// One row of the widest image fits, and so does the count in a 16-bit restart interval.
constexpr int kMcusPerJpegBand = 8192;
constexpr size_t kMaxJpegSegmentBytes = 65533;
constexpr uint8_t kJpegFrameMarker = 0xC0;
constexpr uint8_t kJpegScanMarker = 0xDA;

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

  /// Instead of compress(): the file up to its coded blocks.
  Bytes header(const ImageShape& shape, const Metadata& metadata, const WriteOptions& options,
               int restartInterval) {
    start(shape, metadata, options, restartInterval);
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
    if (!metadata.exif.empty() && kExifPrefix.size() + metadata.exif.size() <= kMaxJpegSegmentBytes) {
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

void setJpegHeight(Bytes& file, int channels, int height) {
  // The frame header ends with the height, the width, the number of components and 3 bytes for each.
  const size_t at = endOfJpegSegment(file, kJpegFrameMarker) - 3 * channels - 5;
  file[at] = height >> 8;
  file[at + 1] = height & 255;
}

/// A restart marker resets all that one row of blocks hands to the next. So bands that were compressed as
/// images of their own join into the file that libjpeg would write with that restart interval.
class JpegBands {
 public:
  JpegBands(const Image& page, const WriteOptions& options) : page_(page.view()), height_(page.height()) {
    if (page.shape().pixels() <= kMostUnbandedJpegPixels) return;
    const int mcuSide = page.channels() == 3 && options.subsampleChroma ? 16 : 8;
    const int mcusPerRow = divideRoundingUp(page.width(), mcuSide);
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
  const JpegBands bands(page, to.options);
  std::vector<Bytes> files(bands.count());
  to.threads.forEach(files.size(), [&](size_t i) {
    files[i] = JpegCompressor().compress(bands.view(i), i == 0 ? metadata : Metadata(), to.options,
                                         bands.restartInterval());
    if (files.size() > 1) files[i].shrink_to_fit();
  });
  setJpegHeight(files.front(), page.channels(), page.height());
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].back() = bands.markerAfter(i);
    to.sink.write(ByteSpan(files[i]).subspan(i == 0 ? 0 : endOfJpegSegment(files[i], kJpegScanMarker)));
  }
}

void encodeJpegOnDevice(Stream& stream, const Image& page, const Metadata& metadata,
                        const EncoderContext& to) {
  const JpegBands bands(page, to.options);
  JpegCompressor compressor;
  to.sink.write(compressor.header(page.shape(), metadata, to.options, bands.restartInterval()));
  const JpegScanOptions options{{compressor.tables(0), compressor.tables(1)}, to.options.subsampleChroma};
  for (size_t i = 0; i < bands.count(); ++i) {
    to.sink.write(compressJpegScan(stream, bands.view(i), options).bytes());
    to.sink.write(std::array<uint8_t, 2>{0xFF, bands.markerAfter(i)});
  }
}

}  // namespace warpix
