// Baseline JPEG with the standard Huffman tables. A large image is coded in bands, on all threads.
#include <algorithm>
#include <array>

#include "io/exif.hpp"
#include "io/formats/jpeg.hpp"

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
    codec_.client_data = &file_;
    codec_.dest = &output_;
  }
  JpegCompressor(const JpegCompressor&) = delete;
  JpegCompressor& operator=(const JpegCompressor&) = delete;
  ~JpegCompressor() { jpeg_destroy_compress(&codec_); }

  Bytes compress(const ImageView& image, const Metadata& metadata, const WriteOptions& options,
                 int restartInterval) {
    codec_.image_width = image.shape.width;
    codec_.image_height = image.shape.height;
    codec_.input_components = image.shape.channels;
    codec_.in_color_space = image.shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec_);
    jpeg_set_quality(&codec_, options.quality.value_or(kDefaultJpegQuality), TRUE);
    if (!options.subsampleChroma) codec_.comp_info->h_samp_factor = codec_.comp_info->v_samp_factor = 1;
    codec_.restart_interval = restartInterval;
    jpeg_start_compress(&codec_, TRUE);
    writeMetadata(metadata);
    std::array<JSAMPROW, 16> rows{};
    while (codec_.next_scanline < codec_.image_height) {
      const int first = int(codec_.next_scanline);
      const int count = std::min(int(rows.size()), image.shape.height - first);
      for (int i = 0; i < count; ++i) rows[i] = image.row(first + i);
      jpeg_write_scanlines(&codec_, rows.data(), count);
    }
    jpeg_finish_compress(&codec_);
    file_.resize(file_.size() - output_.free_in_buffer);
    return std::move(file_);
  }

 private:
  static boolean grow(j_compress_ptr codec) {
    Bytes& file = *static_cast<Bytes*>(codec->client_data);
    const size_t used = file.size();
    file.resize(used + std::max(used, size_t(codec->image_width) * codec->image_height / 2 + 1024));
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
void encodeJpegInBands(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  const int mcuSide = page.channels() == 3 && to.options.subsampleChroma ? 16 : 8;
  const int mcusPerRow = divideRoundingUp(page.width(), mcuSide);
  const int mcuRows = kMcusPerJpegBand / mcusPerRow;
  const int bandHeight = mcuRows * mcuSide;
  std::vector<Bytes> bands(divideRoundingUp(page.height(), bandHeight));
  to.threads.forEach(bands.size(), [&](size_t i) {
    ImageView band = page.view();
    band.data = band.row(int(i) * bandHeight);
    band.shape.height = std::min(bandHeight, page.height() - int(i) * bandHeight);
    bands[i] =
        JpegCompressor().compress(band, i == 0 ? metadata : Metadata(), to.options, mcuRows * mcusPerRow);
    bands[i].shrink_to_fit();
  });
  setJpegHeight(bands.front(), page.channels(), page.height());
  for (size_t i = 0; i < bands.size(); ++i) {
    if (i + 1 < bands.size()) bands[i].back() = JPEG_RST0 + i % 8;  // In place of the end marker.
    to.sink.write(ByteSpan(bands[i]).subspan(i == 0 ? 0 : endOfJpegSegment(bands[i], kJpegScanMarker)));
  }
}

}  // namespace

void encodeJpeg(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  if (page.shape().pixels() > kMostUnbandedJpegPixels) return encodeJpegInBands(page, metadata, to);
  to.sink.write(JpegCompressor().compress(page.view(), metadata, to.options, 0));
}

}  // namespace warpix
