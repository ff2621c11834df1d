// Writes pages of strips, each as soon as it comes.
#include <algorithm>

#include "formats/image/exif.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/stored_numbers.hpp"
#include "formats/image/tiff/no_data.hpp"
#include "formats/image/tiff/stack.hpp"
#include "formats/image/tiff/tag_io.hpp"

namespace warpix {
namespace {

constexpr size_t kTiffStripBytes = size_t(256) << 10;
/// Plain TIFF ends at 2^32 bytes. The rest is room for directories and for data that deflate makes longer.
constexpr double kMostPlainTiffBytes = 4e9;
constexpr size_t kTiffDirectoryBytes = 1024;

/// The layout that was read, if it still fits.
TiffLayout layoutToWrite(const ImageShape& shape, const TiffLayout& read) {
  const int samples = storedBands(shape);
  if (read.samples == samples) return read;
  const bool rgb = samples == 3 || samples == 4;
  TiffLayout layout{.photometric = uint16_t(rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK),
                    .samples = samples};
  layout.extraSamples.resize(samples - (rgb ? 3 : 1),
                             shape.hasAlpha() ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  return layout;
}

class TiffEncoder final : public Encoder {
 public:
  explicit TiffEncoder(const EncoderContext& context) : sink_(context.sink), options_(context.options) {}

  void encode(const Image& page, const Metadata& metadata) override {
    const ImageShape& shape = page.shape();
    if (!file_) begin(shape, metadata);
    if (stackSize_ && *stackSize_ != Size{shape.width, shape.height}) {
      throw Error("the pages of this stack came to differ in size; --strip all writes them as plain pages");
    }
    const bool bilevel = storesAsBilevel(page, metadata);
    const TiffLayout layout = layoutToWrite(shape, metadata.tiff.layout);
    describePixels(shape, layout, bilevel);
    if (!metadata.palette.empty()) writePalette(metadata.palette);
    if (!metadata.icc.empty())
      file_->set(TIFFTAG_ICCPROFILE, uint32_t(metadata.icc.size()), metadata.icc.data());
    writeExif(metadata.exif);
    if (metadata.resolution) writeTiffResolution(*file_, *metadata.resolution);
    writeGeoTags(*file_, metadata.tiff.geo);
    file_->setValues(TIFFTAG_GDAL_METADATA, metadata.tiff.gdalMetadata);
    if (shape.hasNoData) file_->setValues(TIFFTAG_GDAL_NODATA, formatNoData(shape, metadata.tiff.noData));
    bilevel ? writeBits(page, layout.photometric == PHOTOMETRIC_MINISWHITE ? 0 : 255) : writeStrips(page);
    file_->check(TIFFWriteDirectory(file_->get()) != 0);
  }

 private:
  void begin(const ImageShape& shape, const Metadata& metadata) {
    const StackTags& stack = metadata.tiff.stack;
    const size_t pageBytes =
        shape.storageBytes() + metadata.exif.size() + metadata.icc.size() + kTiffDirectoryBytes;
    file_ = std::make_unique<TiffFile>(sink_, double(pageBytes) * options_.pageCount > kMostPlainTiffBytes);
    if (stack.pages != options_.pageCount || stack.size != Size{shape.width, shape.height}) return;
    stackSize_ = stack.size;
    file_->set(TIFFTAG_IMAGEDESCRIPTION, stack.description.c_str());
    writeImageJEntries(*file_, stack.imageJ);
    if (options_.small || imageJPageCount(stack.description) <= 1) return;
    // ImageJ reads only the first directory of its own stacks, and takes the pages to follow without gaps.
    nextStrip_ = sink_.size();
    stripsEnd_ = sink_.size() + shape.rowBytes() * shape.height * options_.pageCount;
    sink_.seek(stripsEnd_ - 1);
    sink_.write(Bytes(1));
  }

  /// Other readers give 0 and 1 for such a page, which would change labels and measurements. The pages of a
  /// volume must keep one depth, so of several pages only those that were bilevel are.
  bool storesAsBilevel(const Image& page, const Metadata& metadata) const {
    const ImageShape plainGrey{page.width(), page.height()};
    return options_.small && page.shape() == plainGrey && metadata.palette.empty() && !stackSize_ &&
           metadata.tiff.gdalMetadata.empty() &&
           (options_.pageCount == 1 || metadata.tiff.layout.bits == 1) && holdsOnlyBlackAndWhite(page);
  }

  void describePixels(const ImageShape& shape, const TiffLayout& layout, bool bilevel) {
    const NumberType number = storedType(shape);
    const bool floats = number.kind == NumberType::Kind::Float;
    file_->set(TIFFTAG_IMAGEWIDTH, shape.width);
    file_->set(TIFFTAG_IMAGELENGTH, shape.height);
    file_->set(TIFFTAG_SAMPLESPERPIXEL, layout.samples);
    file_->set(TIFFTAG_BITSPERSAMPLE, bilevel ? 1 : 8 * number.bytes);
    file_->set(TIFFTAG_SAMPLEFORMAT, floats                                    ? SAMPLEFORMAT_IEEEFP
                                     : number.kind == NumberType::Kind::Signed ? SAMPLEFORMAT_INT
                                                                               : SAMPLEFORMAT_UINT);
    // Only bits are stored with white as zero.
    file_->set(TIFFTAG_PHOTOMETRIC, bilevel || layout.photometric == PHOTOMETRIC_RGB
                                        ? layout.photometric
                                        : PHOTOMETRIC_MINISBLACK);
    file_->set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (!layout.extraSamples.empty())
      file_->set(TIFFTAG_EXTRASAMPLES, int(layout.extraSamples.size()), layout.extraSamples.data());
    if (bilevel) return file_->set(TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
    file_->set(TIFFTAG_COMPRESSION, options_.small ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE);
    // Before version 4.4, libtiff has no predictor for 64 bits.
    if (options_.small && !floats && number.bytes <= 4) file_->set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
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
    if (entry.tag == TIFFTAG_ORIENTATION) {
      const uint64_t value = entry.type == TIFF_SHORT ? loadInteger(entry.value, 0, 2, ByteOrder::Little) : 0;
      if (value >= 1 && value <= ORIENTATION_LEFTBOT) file_->set(entry.tag, int(value));
    } else if (entry.type == TIFF_ASCII && !describesPageLayout(asText(entry.value)) &&
               !(stackSize_ && entry.tag == TIFFTAG_IMAGEDESCRIPTION)) {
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
      writeStrip(top / rowsPerStrip, strip.data(), rows * rowBytes);
    }
  }

  /// In one strip, since Group 4 codes each row against the one above.
  void writeBits(const Image& page, uint8_t one) {
    const size_t rowBytes = divideRoundingUp(page.width(), 8);
    const Buffer bits(rowBytes * page.height());
    for (int y = 0; y < page.height(); ++y)
      packBilevelRow(page.row(y), page.width(), one, bits.data() + y * rowBytes);
    file_->set(TIFFTAG_ROWSPERSTRIP, page.height());
    writeStrip(0, bits.data(), bits.size());
  }

  void writeStrip(int index, uint8_t* bytes, size_t count) {
    if (nextStrip_ + count <= stripsEnd_) file_->placeStripAt(nextStrip_);
    nextStrip_ += count;
    file_->check(TIFFWriteEncodedStrip(file_->get(), index, bytes, tmsize_t(count)) >= 0);
    file_->placeStripAt(std::nullopt);
  }

  ByteSink& sink_;
  WriteOptions options_;
  std::unique_ptr<TiffFile> file_;
  /// Of every page, if the first describes them all.
  std::optional<Size> stackSize_;
  /// What is left of the room that was set aside for the strips of all pages, if any was.
  uint64_t nextStrip_ = 0;
  uint64_t stripsEnd_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> makeTiffEncoder(const EncoderContext& context) {
  return makeEncoder<TiffEncoder>(context);
}

}  // namespace warpix
