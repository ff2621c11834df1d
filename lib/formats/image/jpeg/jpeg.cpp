#include "formats/image/jpeg/jpeg.hpp"

#include <jerror.h>

#include <algorithm>
#include <array>

#include "formats/image/appended.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/jpeg/device_decoder.hpp"
#include "formats/image/jpeg/reduced_decoder.hpp"
#include "formats/image/jpeg/scan_end.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

/// Each scan passes over the whole image, so a small file with very many could take hours.
constexpr int kMaxJpegScans = 256;

/// Where scanEndsSoundly() cannot tell, more stray bytes than this are taken for a scan that lost its way.
constexpr size_t kMostUnprovenStrayBytes = 32;

void checkJpegScanCount(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxJpegScans) {
    throw Error("the JPEG is over the limit of {} scans", kMaxJpegScans);
  }
}

class JpegDecoder final : public Decoder {
 public:
  JpegDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {
    codec_.err = jpeg_std_error(&errors_);
    errors_.error_exit = [](j_common_ptr codec) { of(codec).fail(); };
    errors_.emit_message = [](j_common_ptr codec, int level) {
      if (level < 0) of(codec).onWarning();
    };
    jpeg_create_decompress(&codec_);
    codec_.client_data = this;
    codec_.progress = &progress_;
  }
  ~JpegDecoder() override { jpeg_destroy_decompress(&codec_); }

  PageHeader readHeader() override {
    jpeg_mem_src(&codec_, file_.data(), file_.size());
    jpeg_save_markers(&codec_, kJpegExifMarker, 0xFFFF);
    jpeg_save_markers(&codec_, kJpegIccMarker, 0xFFFF);
    jpeg_read_header(&codec_, TRUE);
    if (codec_.out_color_space == JCS_UNKNOWN) {
      throw Error("a JPEG of {} components is not supported", codec_.num_components);
    }
    const ImageShape shape = checkedShape(codec_.image_width, codec_.image_height,
                                          codec_.num_components == 1 ? 1 : 3, SampleType::U8, options_);
    if (codec_.arith_code == FALSE) {
      // Huffman codes spend at least one bit on a block.
      const double blocks = double(codec_.comp_info->width_in_blocks) * codec_.comp_info->height_in_blocks;
      checkPlausibleSize(shape, blocks / 8, file_.size());
    }
    jpeg_calc_output_dimensions(&codec_);
    // With several scans, libjpeg holds all coefficients.
    uint64_t scratch = file_.size();
    for (int c = 0; c < codec_.num_components && jpeg_has_multiple_scans(&codec_) != FALSE; ++c)
      scratch += sizeof(JBLOCK) * uint64_t(codec_.comp_info[c].width_in_blocks) *
                 codec_.comp_info[c].height_in_blocks;
    return {shape,
            {.exif = readExif(), .icc = readIcc(), .resolution = readDensity()},
            codec_.out_color_space == JCS_CMYK,
            scratch};
  }

  void decode(Image& page) override {
    jpeg_start_decompress(&codec_);
    codec_.out_color_space == JCS_CMYK ? decodeInks(page) : decodeRows(page);
    checkEveryComponentWasCoded();
    const bool refined = hasAllScans();
    const bool listed = listsPictures();
    const bool hasExif = !segment(kJpegExifMarker, kExifPrefix).empty();
    const ImageShape whole{int(codec_.image_width), int(codec_.image_height), page.channels()};
    jpeg_finish_decompress(&codec_);
    judgeFlaws(refined);
    const ByteSpan rest(codec_.src->next_input_byte, codec_.src->bytes_in_buffer);
    // Cameras append pictures too, but list them, or else write EXIF and append one of another size.
    if (asText(rest).starts_with(kJpegStart) && !listed && (!hasExif || hasShape(rest, whole)))
      throwRunOfFrames("JPEG");
  }

  void decodeQuickly(Image& page, ThreadPool& /*threads*/) override {
    if (!decodeReducedJpeg(codec_, listsPictures(), page)) decode(page);
  }

  int reduceTo(Size least, ImageShape& shape) override {
    const auto reduced = [&](int divisor) {
      return Size{divideRoundingUp(int(codec_.image_width), divisor),
                  divideRoundingUp(int(codec_.image_height), divisor)};
    };
    int divisor = 8;
    while (divisor > 1 && (reduced(divisor).width < least.width || reduced(divisor).height < least.height))
      divisor /= 2;
    codec_.scale_num = 1;
    codec_.scale_denom = divisor;
    jpeg_calc_output_dimensions(&codec_);
    shape = shape.resized(int(codec_.output_width), int(codec_.output_height));
    // libjpeg does not reduce lossless files.
    return Size{shape.width, shape.height} == reduced(divisor) ? divisor : 1;
  }

  std::optional<DeviceDecoding> deviceDecoding() const override { return jpegDeviceDecoding(codec_); }

  static void decodeOnDevice(Stream& stream, std::span<DevicePage> pages) {
    std::vector<DeviceJpeg> files;
    for (DevicePage& page : pages) {
      const auto& decoder = static_cast<const JpegDecoder&>(page.decoder);
      files.push_back({decoder.codec_, decoder.listsPictures(), page});
    }
    decodeJpegsOnDevice(stream, files);
  }

 private:
  static JpegDecoder& of(j_common_ptr codec) { return *static_cast<JpegDecoder*>(codec->client_data); }

  [[noreturn]] void fail() {
    if (lacksEnd_) throwCutShort();
    throwJpegError(reinterpret_cast<j_common_ptr>(&codec_));
  }

  /// libjpeg only warns of damage, and makes up the pixels.
  void onWarning() {
    switch (errors_.msg_code) {
      case JWRN_JFIF_MAJOR:
      case JWRN_ADOBE_XFORM:
      case JWRN_NOT_SEQUENTIAL:
        return;
      case JWRN_BOGUS_ICC:
        return warnings.add("its ICC profile is damaged, and is left out");
      case JWRN_JPEG_EOF:
        // A Huffman scan that runs out of bits warns again. An arithmetic one goes on with zeros.
        if (codec_.input_scan_number == 0 || codec_.arith_code != FALSE) throwCutShort();
        lacksEnd_ = true;
        return;
      case JWRN_EXTRANEOUS_DATA:
        return onStrayBytes(uint32_t(errors_.msg_parm.i[0]), errors_.msg_parm.i[1]);
      default:
        fail();
    }
  }

  void onStrayBytes(size_t count, int nextMarker) {
    // A file that was cut and filled up, as by a download that broke off, decodes to its last block too.
    if (lacksEnd_) throwCutShort();
    if (codec_.input_scan_number == 0) {
      if (warnings.empty()) warnings.add("stray bytes between its headers were passed over");
      return;
    }
    const ByteSpan before(file_.data(), codec_.src->next_input_byte);
    const ByteSpan skipped = before.last(std::min(count, before.size()));
    if (std::ranges::all_of(skipped, [](uint8_t byte) { return byte == 0; })) return;
    // Some writers leave bytes before the end. Elsewhere they are far more often a sign of damage.
    if (nextMarker != JPEG_EOI) fail();
    strayBytes_ = count;
  }

  /// Whether a progressive file has given every bit of every coefficient.
  bool hasAllScans() const {
    if (codec_.coef_bits == nullptr) return true;
    return std::all_of(codec_.coef_bits, codec_.coef_bits + codec_.num_components,
                       [](const auto& bits) { return std::ranges::count(bits, 0) == DCTSIZE2; });
  }

  /// After the last scan: an Error if pixels are missing or wrong, and otherwise a warning for each flaw.
  void judgeFlaws(bool refined) {
    if (lacksEnd_ && !refined) throwCutShort();
    if (!refined) warnings.add("the progressive JPEG lacks its last scans, and so some detail");
    if (!lacksEnd_ && strayBytes_ == 0) return;
    ByteSource source(file_);
    JpegDecoder again(source, options_);
    again.readHeader();
    const bool sound = scanEndsSoundly(again.codec_).value_or(strayBytes_ <= kMostUnprovenStrayBytes);
    if (!sound && lacksEnd_) throwCutShort();
    if (!sound) throw Error("bad JPEG: a scan is damaged, as its blocks end before its data does");
    if (strayBytes_ != 0) warnings.add("stray bytes before its end were passed over");
    if (lacksEnd_) warnings.add("its end marker is missing, but all pixels are there");
  }

  std::optional<Resolution> readDensity() const {
    if (codec_.saw_JFIF_marker == FALSE || codec_.density_unit > 2) return std::nullopt;
    return statedResolution(codec_.X_density, codec_.Y_density, Resolution::Unit(codec_.density_unit));
  }

  bool listsPictures() const { return !segment(kJpegIccMarker, {"MPF\0", 4}).empty(); }

  bool hasShape(ByteSpan jpeg, const ImageShape& shape) const {
    ByteSource source(jpeg);
    try {
      return JpegDecoder(source, options_).readHeader().shape == shape;
    } catch (const Error&) {
      return false;
    }
  }

  /// The first segment of this kind that starts with `prefix`. Empty if there is none.
  ByteSpan segment(int kind, std::string_view prefix) const {
    for (jpeg_saved_marker_ptr marker = codec_.marker_list; marker != nullptr; marker = marker->next) {
      const ByteSpan content(marker->data, marker->data_length);
      if (marker->marker == kind && asText(content).starts_with(prefix)) return content;
    }
    return {};
  }

  Bytes readExif() const { return withoutExifPrefix(segment(kJpegExifMarker, kExifPrefix)); }

  Bytes readIcc() {
    JOCTET* profile = nullptr;
    unsigned size = 0;
    jpeg_read_icc_profile(&codec_, &profile, &size);
    const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
    return {profile, profile + size};
  }

  void decodeRows(Image& page) {
    std::array<JSAMPROW, 16> rows{};
    while (codec_.output_scanline < codec_.output_height) {
      const int first = int(codec_.output_scanline);
      const int count = std::min(int(rows.size()), page.height() - first);
      for (int i = 0; i < count; ++i) rows[i] = page.row(first + i);
      jpeg_read_scanlines(&codec_, rows.data(), count);
    }
  }

  /// Inks are stored as Adobe's programs store them, with 255 for none.
  void decodeInks(Image& page) {
    const Buffer inks(size_t(page.width()) * 4);
    for (int y = 0; y < page.height(); ++y) {
      JSAMPROW from = inks.data();
      jpeg_read_scanlines(&codec_, &from, 1);
      uint8_t* to = page.row(y);
      for (int x = 0; x < page.width(); ++x, from += 4) {
        for (int channel = 0; channel < 3; ++channel) *to++ = scaledLevel(from[channel], 255, from[3]);
      }
    }
  }

  /// A component gets its table when its first scan starts; without one, libjpeg leaves it grey.
  void checkEveryComponentWasCoded() const {
    for (int i = 0; i < codec_.num_components; ++i) {
      if (codec_.comp_info[i].quant_table != nullptr) continue;
      if (lacksEnd_) throwCutShort();
      throw Error("the JPEG lacks one of its colour components");
    }
  }

  ByteSpan file_;
  ReadOptions options_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{checkJpegScanCount};
  jpeg_decompress_struct codec_{};
  bool lacksEnd_ = false;
  /// Before the end marker, unless they are all zero.
  size_t strayBytes_ = 0;
};

std::string jpegLibrary() {
  constexpr int kVersion = LIBJPEG_TURBO_VERSION_NUMBER;
  return fmt::format("libjpeg-turbo {}.{}.{}", kVersion / 1000000, kVersion / 1000 % 1000, kVersion % 1000);
}

}  // namespace

void throwJpegError(j_common_ptr codec) {
  const int code = codec->err->msg_code;
  if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (code == JERR_BAD_PRECISION) throw Error("{}-bit JPEG is not supported", codec->err->msg_parm.i[0]);
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw Error("bad JPEG: {}", message.data());
}

const ImageFormat kJpegFormat = {
    .name = "jpg",
    .otherExtensions = "jpeg jpe jfif",
    .capabilities = kHolds8Bit | kHoldsGrey | kHoldsRgb,
    .maxSide = JPEG_MAX_DIMENSION,
    .library = jpegLibrary,
    .recognises = [](ByteSpan bytes) { return asText(bytes).starts_with("\xFF\xD8"); },
    .makeDecoder = makeDecoder<JpegDecoder>,
    .decodeOnDevice = JpegDecoder::decodeOnDevice,
    .makeEncoder = makeEncoder<StatelessEncoder<encodeJpeg>>,
    .encodeOnDevice = encodeJpegsOnDevice,
    .deviceEncodingBytes = jpegDeviceEncodingBytes,
};

}  // namespace warpix
