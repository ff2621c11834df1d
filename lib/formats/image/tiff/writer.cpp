// Writes pages of strips, each as soon as it comes.
#include <algorithm>

#include "formats/image/exif.hpp"
#include "formats/image/tiff/tiff.hpp"

namespace warpix {
namespace {

constexpr size_t kTiffStripBytes = size_t(256) << 10;
/// Plain TIFF ends at 2^32 bytes. The rest is room for directories and for data that deflate makes longer.
constexpr double kMostPlainTiffBytes = 4e9;
constexpr size_t kTiffDirectoryBytes = 1024;

class TiffEncoder final : public Encoder {
 public:
  explicit TiffEncoder(const EncoderContext& context) : sink_(context.sink), options_(context.options) {}

  void encode(const Image& page, const Metadata& metadata) override {
    const size_t pageBytes =
        page.shape().storageBytes() + metadata.exif.size() + metadata.icc.size() + kTiffDirectoryBytes;
    if (!file_)
      file_ = std::make_unique<TiffFile>(sink_, double(pageBytes) * options_.pageCount > kMostPlainTiffBytes);
    describePixels(page.shape());
    if (!metadata.palette.empty()) writePalette(metadata.palette);
    if (!metadata.icc.empty())
      file_->set(TIFFTAG_ICCPROFILE, uint32_t(metadata.icc.size()), metadata.icc.data());
    writeExif(metadata.exif);
    writeStrips(page);
    file_->check(TIFFWriteDirectory(file_->get()) != 0);
  }

 private:
  void describePixels(const ImageShape& shape) {
    const bool floats = shape.type == SampleType::F32;
    file_->set(TIFFTAG_IMAGEWIDTH, shape.width);
    file_->set(TIFFTAG_IMAGELENGTH, shape.height);
    file_->set(TIFFTAG_SAMPLESPERPIXEL, shape.channels);
    file_->set(TIFFTAG_BITSPERSAMPLE, 8 * bytesPerSample(shape.type));
    file_->set(TIFFTAG_SAMPLEFORMAT, floats ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    file_->set(TIFFTAG_PHOTOMETRIC, shape.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    file_->set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (shape.channels % 2 == 0) {
      const uint16_t kind = shape.hasAlpha() ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
      file_->set(TIFFTAG_EXTRASAMPLES, 1, &kind);
      if (!shape.hasAlpha()) file_->set(TIFFTAG_PAGENAME, kTiffVectorPageName);
    }
    file_->set(TIFFTAG_COMPRESSION, options_.small ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
    if (options_.small && !floats) file_->set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  }

  void writePalette(const Bytes& palette) {
    std::array<std::array<uint16_t, kPaletteEntries>, 4> planes{};
    for (size_t i = 0; i < palette.size(); ++i) planes.at(i % 4).at(i / 4) = palette[i] * 257;
    file_->set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
    file_->set(TIFFTAG_COLORMAP, planes[0].data(), planes[1].data(), planes[2].data());
  }

  void writeExif(ByteSpan exif) {
    ByteSource source(exif);
    const ExifTags tags = readExifTags(source, kCarriedTiffTags);
    for (const ExifEntry& entry : tags.image) setCarriedTag(entry);
    appendDirectory(TIFFTAG_EXIFIFD, tags.photo);
    appendDirectory(TIFFTAG_GPSIFD, tags.gps);
  }

  void setCarriedTag(const ExifEntry& entry) {
    const auto integer = [&](int offset, int size) {
      return loadInteger(entry.value, offset, size, ByteOrder::Little);
    };
    if (entry.tag == TIFFTAG_XRESOLUTION || entry.tag == TIFFTAG_YRESOLUTION) {
      if (entry.type == TIFF_RATIONAL && integer(4, 4) != 0)
        file_->set(entry.tag, double(integer(0, 4)) / double(integer(4, 4)));
    } else if (entry.tag == TIFFTAG_ORIENTATION || entry.tag == TIFFTAG_RESOLUTIONUNIT) {
      const uint64_t highest = entry.tag == TIFFTAG_ORIENTATION ? ORIENTATION_LEFTBOT : RESUNIT_CENTIMETER;
      if (entry.type == TIFF_SHORT && integer(0, 2) >= 1 && integer(0, 2) <= highest)
        file_->set(entry.tag, int(integer(0, 2)));
    } else if (entry.type == TIFF_ASCII && !describesPageLayout(asText(entry.value))) {
      file_->set(entry.tag, std::string(asText(entry.value)).c_str());
    }
  }

  /// libtiff writes only tags that it knows, so these are appended to the file directly.
  void appendDirectory(uint32_t tag, const ExifDirectory& directory) {
    if (directory.empty()) return;
    const auto offset = roundUpTo<uint64_t>(sink_.size(), 2);
    sink_.seek(offset);
    sink_.write(formatExifDirectory(directory, offset, TIFFIsBigTIFF(file_->get()) != 0));
    file_->set(tag, offset);
  }

  void writeStrips(const Image& page) {
    const size_t rowBytes = page.shape().rowBytes();
    const int rowsPerStrip = int(std::clamp<size_t>(kTiffStripBytes / rowBytes, 1, page.height()));
    file_->set(TIFFTAG_ROWSPERSTRIP, rowsPerStrip);
    const Buffer strip(rowsPerStrip * rowBytes);
    for (int top = 0; top < page.height(); top += rowsPerStrip) {
      const int rows = std::min(rowsPerStrip, page.height() - top);
      for (int y = 0; y < rows; ++y) std::memcpy(strip.data() + y * rowBytes, page.row(top + y), rowBytes);
      file_->check(TIFFWriteEncodedStrip(file_->get(), top / rowsPerStrip, strip.data(),
                                         tmsize_t(rows * rowBytes)) >= 0);
    }
  }

  ByteSink& sink_;
  WriteOptions options_;
  std::unique_ptr<TiffFile> file_;
};

}  // namespace

std::unique_ptr<Encoder> makeTiffEncoder(const EncoderContext& context) {
  return makeEncoder<TiffEncoder>(context);
}

}  // namespace warpix
