#include "formats/image/tiff/pixels.hpp"

#include <algorithm>
#include <cmath>

#include "formats/image/exif.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/stored_numbers.hpp"
#include "formats/image/tiff/colours.hpp"
#include "formats/image/tiff/no_data.hpp"

namespace warpix {
namespace {

/// The compression's best possible ratio, where that is bounded.
double bestTiffRatio(int compression) {
  switch (compression) {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
      return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
      return 1032;
    case COMPRESSION_LZW:
      return 4096;
    default:
      return INFINITY;
  }
}

/// This looks at the file's own tag. Where there is none, as in OpenCV's RGBA, libtiff says "unspecified".
bool endsInUnspecifiedBand(const TiffFile& file, ByteSource& source) {
  constexpr std::array<uint16_t, 1> kTags = {TIFFTAG_EXTRASAMPLES};
  const ExifDirectory found = readExifTags(source, kTags, TIFFCurrentDirOffset(file.get())).image;
  if (found.empty() || found[0].value.size() < 2) return false;
  return loadInteger(found[0].value, found[0].value.size() - 2, 2, ByteOrder::Little) ==
         EXTRASAMPLE_UNSPECIFIED;
}

}  // namespace

NumberType numberTypeOfPage(const TiffFile& file) {
  using Kind = NumberType::Kind;
  const int format = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (format > SAMPLEFORMAT_VOID) throw Error("complex TIFF samples are not supported");
  return {format == SAMPLEFORMAT_INT      ? Kind::Signed
          : format == SAMPLEFORMAT_IEEEFP ? Kind::Float
                                          : Kind::Unsigned,
          file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE) / 8};
}

TiffPixels::TiffPixels(TiffFile& file, ByteSource& source, const ReadOptions& options)
    : file_(file),
      source_(source),
      bits_(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      samples_(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      photometric_(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      compression_(file.field<uint16_t>(TIFFTAG_COMPRESSION)),
      tiled_(TIFFIsTiled(file.get()) != 0),
      planar_(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE && samples_ > 1),
      number_(numberTypeOfPage(file)) {
  if (TIFFIsCODECConfigured(compression_) == 0)
    throw Error("TIFF compression {} is not supported", compression_);
  if (file.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("a TIFF page with depth is not supported; save pages");
  if (number_.kind == NumberType::Kind::Unsigned && bits_ >= 1 && bits_ <= 16) {
    number_.bytes = divideRoundingUp(bits_, 8);
  } else if (bits_ % 8 != 0 || !number_.isNumber()) {
    throw Error("this kind of {}-bit TIFF sample is not supported", bits_);
  }
  shape_ = stored_ = shapeOfStored(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                                   file.field<uint32_t>(TIFFTAG_IMAGELENGTH), samples_, number_, options);
  chooseColours(options.kind == ChannelKind::Labels);
  chooseLastChannel(source, options.lastChannel);
  chooseNoData();
  checkSizes(source.size().value_or(0));
}

void TiffPixels::chooseColours(bool labels) {
  const bool integers = number_.kind == NumberType::Kind::Unsigned && bits_ <= 16;
  bool supported = false;
  switch (photometric_) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
      supported = true;
      break;
    case PHOTOMETRIC_MINISWHITE:
      supported = integers;
      break;
    case PHOTOMETRIC_PALETTE:
      supported = integers && samples_ == 1;
      break;
    case PHOTOMETRIC_YCBCR:
      supported = integers && bits_ == 8 && samples_ == 3;
      break;
    case PHOTOMETRIC_SEPARATED:
      supported = integers && (samples_ == 4 || samples_ == 5) &&
                  file_.field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
      --shape_.channels;
      break;
    default:
      throw Error("the TIFF colour space {} (such as Lab, or a camera's raw data) is not supported",
                  photometric_);
  }
  if (!supported) {
    throw Error("the TIFF colour space {} is not supported with {} samples of {} bits", photometric_,
                samples_, bits_);
  }
  if (photometric_ == PHOTOMETRIC_PALETTE) readPalette(labels);
  if (photometric_ == PHOTOMETRIC_YCBCR && compression_ == COMPRESSION_JPEG && !planar_) {
    file_.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    photometric_ = PHOTOMETRIC_RGB;
  }
}

void TiffPixels::chooseLastChannel(ByteSource& source, LastChannel asked) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  std::vector<uint16_t> extras(kinds, kinds + count);
  if (shape_.hasAlpha()) {
    const bool alpha =
        asked == LastChannel::Auto ? !endsInUnspecifiedBand(file_, source) : asked == LastChannel::Alpha;
    premultiplied_ = alpha && count > 0 && extras.back() == EXTRASAMPLE_ASSOCALPHA;
    if (count > 0) extras.back() = alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
    if (!alpha) shape_.kind = ChannelKind::Numbers;
  }
  if (shape_.channels > 4) shape_.kind = ChannelKind::Numbers;
  if (photometric_ <= PHOTOMETRIC_RGB && samples_ == count + (photometric_ == PHOTOMETRIC_RGB ? 3 : 1))
    layout_ = {uint16_t(photometric_), uint16_t(bits_), samples_, std::move(extras)};
}

/// The value goes through what the samples go through. A palette's colours and inks cannot be marked.
void TiffPixels::chooseNoData() {
  noData_ = parseNoData(file_.text(TIFFTAG_GDAL_NODATA), number_.kind, bits_);
  if (!noData_) return;
  dropsNoData_ = shape_.channels != stored_.channels;
  if (dropsNoData_) return;
  const float value = noDataSample(noData_.value());
  const float level = bits_ % 8 != 0 ? float(widened(uint32_t(value))) : value;
  shape_.setNoData(photometric_ == PHOTOMETRIC_MINISWHITE ? whiteOf(stored_.type) - level : level);
}

void TiffPixels::readPalette(bool labels) {
  const uint16_t* red = nullptr;
  const uint16_t* green = nullptr;
  const uint16_t* blue = nullptr;
  if (TIFFGetField(file_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
    throw Error("bad TIFF: it lacks its palette");
  for (size_t i = 0; i < size_t(1) << bits_; ++i)
    palette_.insert(palette_.end(), {red[i], green[i], blue[i]});
  // Entries have 16 bits. Writers store an 8-bit value v as v * 257, as v * 256, or wrongly as v.
  const bool unscaled = std::all_of(palette_.begin(), palette_.end(), [](uint16_t v) { return v < 256; });
  const bool widened =
      std::all_of(palette_.begin(), palette_.end(), [](uint16_t v) { return v % 257 == 0 || v % 256 == 0; });
  if (widened && !unscaled) {
    for (uint16_t& value : palette_) value >>= 8;
  }
  const bool narrow = unscaled || widened;
  if (!labels) {
    shape_.channels = 3;
    shape_.type = narrow ? SampleType::U8 : SampleType::U16;
    return;
  }
  for (size_t i = 0; bits_ <= 8 && i < palette_.size(); ++i) {
    labelPalette_.push_back(palette_[i] >> (narrow ? 0 : 8));
    if (i % 3 == 2) labelPalette_.push_back(255);
  }
}

void TiffPixels::checkSizes(uint64_t fileBytes) {
  const double pixelBits = photometric_ == PHOTOMETRIC_YCBCR ? bits_ : bits_ * samples_;
  checkPlausibleSize(shape_, double(shape_.pixels()) * pixelBits / 8 / bestTiffRatio(compression_),
                     fileBytes);
  blockWidth_ = tiled_ ? file_.field<uint32_t>(TIFFTAG_TILEWIDTH) : shape_.width;
  blockHeight_ = tiled_ ? file_.field<uint32_t>(TIFFTAG_TILELENGTH)
                        : std::min<uint32_t>(file_.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), shape_.height);
  const uint64_t largestUsualTile = uint64_t(4096) * 4096 * 4 / (planar_ ? 4 : std::max(samples_, 4));
  const uint64_t blockPixels = uint64_t(blockWidth_) * blockHeight_;
  if (blockPixels == 0 || blockPixels > std::max(largestUsualTile, 4 * shape_.pixels()) ||
      std::max(blockWidth_, blockHeight_) > kMaxSide) {
    throw Error("bad TIFF: blocks of {}x{} pixels do not suit the image", blockWidth_, blockHeight_);
  }
}

void TiffPixels::decode(Image& page, Warnings& warnings, ThreadPool* threads) {
  if (dropsNoData_)
    warnings.add("its no-data value was dropped, as it became a colour; --mask keeps a palette's");
  if (photometric_ == PHOTOMETRIC_YCBCR) return decodeYCbCr(page);
  if (stored_.channels == shape_.channels) {
    readSamples(page, threads);
  } else {
    Image samples(stored_);
    readSamples(samples, threads);
    photometric_ == PHOTOMETRIC_PALETTE ? lookUpPalette(samples, palette_, page) : inksToRgb(samples, page);
  }
  if (photometric_ == PHOTOMETRIC_MINISWHITE) invertGrey(page);
  if (premultiplied_) divideByAlpha(page);
  unifyExtremeNoData(page);
  if (roundedIntegers_) warnings.push_back(roundedIntegersWarning());
}

void TiffPixels::readSamples(Image& samples, ThreadPool* threads) {
  // Each part has a handle of its own, which first reads the directory again.
  constexpr size_t kLeastPartBytes = size_t(16) << 20;
  const size_t blockRows = divideRoundingUp<size_t>(stored_.height, blockHeight_);
  const size_t parts = std::min({stored_.storageBytes() / kLeastPartBytes, blockRows,
                                 size_t(threads != nullptr ? threads->size() : 1)});
  // Old-style JPEG carries state from strip to strip.
  if (parts < 2 || compression_ == COMPRESSION_OJPEG) return readBlockRows(file_, samples, 0, stored_.height);
  const auto topOf = [&](size_t part) {
    return int(std::min<size_t>(blockRows * part / parts * blockHeight_, stored_.height));
  };
  const uint64_t directory = TIFFCurrentDirOffset(file_.get());
  const bool convertsJpeg = file_.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR;
  try {
    threads->forEach(parts, [&](size_t part) {
      ByteSource source = source_.twin();
      TiffFile file(source);
      file.check(TIFFSetSubDirectory(file.get(), directory) != 0);
      if (convertsJpeg) file.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      readBlockRows(file, samples, topOf(part), topOf(part + 1));
    });
  } catch (const Error&) {
    // Read in order, a damaged file gives its first fault, whatever the number of threads.
    readBlockRows(file_, samples, 0, stored_.height);
  }
}

/// The strips or tiles of the image's rows from `begin` up to `end`.
void TiffPixels::readBlockRows(TiffFile& file, Image& samples, int begin, int end) {
  TIFF* tiff = file.get();
  const bool verbatim = number_ == storedType(stored_) && bits_ % 8 == 0;
  if (verbatim && !tiled_ && !planar_) {
    for (int top = begin; top < end; top += int(blockHeight_)) {
      const int rows = std::min(int(blockHeight_), stored_.height - top);
      const auto bytes = tmsize_t(rows * stored_.rowBytes());
      file.checkPixels(TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, 0), samples.row(top), bytes) ==
                       bytes);
      spreadRows(samples, top, rows);
    }
    return;
  }
  const size_t rowBits = size_t(blockWidth_) * (planar_ ? 1 : samples_) * bits_;
  const Buffer block(divideRoundingUp<size_t>(rowBits, 8) * blockHeight_);
  for (int plane = 0; plane < (planar_ ? samples_ : 1); ++plane) {
    for (int top = begin; top < end; top += int(blockHeight_)) {
      for (int left = 0; left < stored_.width; left += int(blockWidth_))
        readBlock(file, samples, block, left, top, plane);
    }
  }
}

void TiffPixels::readBlock(TiffFile& file, Image& samples, const Buffer& block, int left, int top,
                           int plane) {
  TIFF* tiff = file.get();
  const size_t blockRowBytes = block.size() / blockHeight_;
  const int rows = std::min(int(blockHeight_), stored_.height - top);
  const size_t columns = std::min(int(blockWidth_), stored_.width - left);
  const auto room = tmsize_t(block.size());
  const tmsize_t got =
      tiled_ ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block.data(), room)
             : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.data(), room);
  file.checkPixels(got >= tmsize_t(rows * blockRowBytes));
  const size_t sampleBytes = storedType(stored_).bytes;
  const size_t pixelBytes = stored_.pixelBytes();
  Bytes planeRow(planar_ ? columns * sampleBytes : 0);
  for (int y = 0; y < rows; ++y) {
    uint8_t* to = samples.row(top + y) + left * pixelBytes + plane * sampleBytes;
    unpack(block.data() + y * blockRowBytes, planar_ ? columns : columns * samples_,
           planar_ ? planeRow.data() : to);
    for (size_t x = 0; planar_ && x < columns; ++x)
      std::memcpy(to + x * pixelBytes, &planeRow[x * sampleBytes], sampleBytes);
  }
}

void TiffPixels::unpack(const uint8_t* from, size_t count, uint8_t* to) {
  if (stored_.type == SampleType::F32) {
    convertNumbers(from, number_, count, reinterpret_cast<float*>(to));
    if (!roundedIntegers_ && roundsIntegers(from, number_, count, noData_)) roundedIntegers_ = true;
  } else if (bits_ % 8 == 0) {
    std::memcpy(to, from, count * number_.bytes);
  } else if (stored_.type == SampleType::U8) {
    for (size_t i = 0; i < count; ++i) to[i] = widened(packedSample(from, i, bits_));
  } else {
    for (size_t i = 0; i < count; ++i)
      reinterpret_cast<uint16_t*>(to)[i] = widened(packedSample(from, i, bits_));
  }
}

/// A sample of an odd depth, on the scale of the next type.
uint32_t TiffPixels::widened(uint32_t packed) const {
  if (photometric_ == PHOTOMETRIC_PALETTE) return packed;
  return scaledLevel(packed, (1U << bits_) - 1, uint32_t(whiteOf(stored_.type)));
}

/// libtiff's RGBA interface knows the subsampling and the coefficients, and YCbCr has only 8 bits to lose.
void TiffPixels::decodeYCbCr(Image& page) {
  std::array<char, 1024> message{};
  TIFFRGBAImage reader{};
  if (TIFFRGBAImageBegin(&reader, file_.get(), 1, message.data()) == 0)
    throw Error("bad TIFF: {}", message.data());
  const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> owner(&reader, TIFFRGBAImageEnd);
  reader.req_orientation = reader.orientation;  // As stored.
  const Buffer rgba(shape_.pixels() * 4);
  const bool read = TIFFRGBAImageGet(&reader, rgba.data<uint32_t>(), shape_.width, shape_.height) != 0;
  file_.checkPixels(read);
  const uint8_t* from = rgba.data();
  for (int y = 0; y < page.height(); ++y) {
    for (size_t x = 0; x < size_t(page.width()); ++x, from += 4) std::memcpy(page.row(y) + 3 * x, from, 3);
  }
}

}  // namespace warpix
