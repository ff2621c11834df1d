#include "formats/image/tiff/pixels.hpp"

#include <algorithm>

#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

/// Calls `visit(from, to)` with each pixel of two images of one size.
template <class From, class To, class Visitor>
void forEachPixelPair(const Image& from, Image& to, Visitor visit) {
  for (int y = 0; y < from.height(); ++y) {
    for (size_t x = 0; x < size_t(from.width()); ++x) {
      visit(from.row<From>(y) + x * from.channels(), to.row<To>(y) + x * to.channels());
    }
  }
}

template <class Visitor>
void withIntegerType(SampleType type, Visitor visit) {
  type == SampleType::U8 ? visit(uint8_t{}) : visit(uint16_t{});
}

void lookUpPalette(const Image& indices, const std::vector<uint16_t>& palette, Image& page) {
  withIntegerType(indices.type(), [&]<class Index>(Index) {
    withIntegerType(page.type(), [&]<class T>(T) {
      forEachPixelPair<Index, T>(
          indices, page, [&](const Index* index, T* to) { std::copy_n(&palette[3 * *index], 3, to); });
    });
  });
}

void inksToRgb(const Image& inks, Image& page) {
  withIntegerType(page.type(), [&]<class T>(T) {
    constexpr uint32_t kWhite = std::numeric_limits<T>::max();
    forEachPixelPair<T, T>(inks, page, [&](const T* ink, T* to) {
      for (int c = 0; c < 3; ++c) to[c] = scaledLevel(kWhite - ink[c], kWhite, kWhite - ink[3]);
      if (page.channels() == 4) to[3] = ink[4];
    });
  });
}

void invertGrey(Image& page) {
  const int colours = page.shape().colourChannels();
  withIntegerType(page.type(), [&]<class T>(T) {
    forEachPixelPair<T, T>(page, page, [&](const T* from, T* to) {
      for (int c = 0; c < colours; ++c) to[c] = T(~from[c]);
    });
  });
}

void divideByAlpha(Image& page) {
  const int colours = page.shape().colourChannels();
  withSampleType(page.type(), [&]<class T>(T) {
    forEachPixelPair<T, T>(page, page, [&](const T* from, T* to) {
      const T alpha = from[colours];
      for (int c = 0; c < colours && alpha != 0; ++c) {
        if constexpr (std::is_same_v<T, float>) {
          to[c] = from[c] / alpha;
        } else {
          to[c] = scaledLevel(std::min(from[c], alpha), alpha, std::numeric_limits<T>::max());
        }
      }
    });
  });
}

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

TiffPixels::TiffPixels(TiffFile& file, uint64_t fileBytes, const ReadOptions& options)
    : file_(file),
      bits_(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      photometric_(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      compression_(file.field<uint16_t>(TIFFTAG_COMPRESSION)),
      tiled_(TIFFIsTiled(file.get()) != 0),
      planar_(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
  if (TIFFIsCODECConfigured(compression_) == 0)
    throw Error("TIFF compression {} is not supported", compression_);
  if (file.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("a TIFF page with depth is not supported; save pages");
  const int samples = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int channels = photometric_ == PHOTOMETRIC_SEPARATED && samples > 3 ? samples - 1 : samples;
  shape_ = checkedShape(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH), file.field<uint32_t>(TIFFTAG_IMAGELENGTH),
                        channels, SampleType::U8, options);
  planar_ = planar_ && samples > 1;
  chooseSampleType();
  stored_ = shape_;
  stored_.channels = samples;
  chooseColours(options.kind == ChannelKind::Labels);
  checkSizes(fileBytes);
}

void TiffPixels::chooseSampleType() {
  number_ = numberTypeOfPage(file_);
  if (number_.kind == NumberType::Kind::Unsigned && bits_ >= 1 && bits_ <= 16) {
    shape_.type = bits_ <= 8 ? SampleType::U8 : SampleType::U16;
  } else if (bits_ % 8 == 0 && number_.isNumber()) {
    shape_.type = SampleType::F32;
  } else {
    throw Error("this kind of {}-bit TIFF sample is not supported", bits_);
  }
}

void TiffPixels::chooseColours(bool labels) {
  const bool integers = stored_.type != SampleType::F32;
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
      supported = integers && stored_.channels == 1;
      break;
    case PHOTOMETRIC_YCBCR:
      supported = integers && bits_ == 8 && stored_.channels == 3;
      break;
    case PHOTOMETRIC_SEPARATED:
      supported = integers && stored_.channels >= 4 &&
                  file_.field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
      break;
    default:
      throw Error("the TIFF colour space {} (such as Lab, or a camera's raw data) is not supported",
                  photometric_);
  }
  if (!supported) {
    throw Error("the TIFF colour space {} is not supported with {} samples of {} bits", photometric_,
                stored_.channels, bits_);
  }
  if (photometric_ == PHOTOMETRIC_PALETTE) readPalette(labels);
  if (photometric_ == PHOTOMETRIC_YCBCR && compression_ == COMPRESSION_JPEG && !planar_) {
    file_.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    photometric_ = PHOTOMETRIC_RGB;
  }
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  premultiplied_ = shape_.hasAlpha() && extras > 0 && kinds[extras - 1] == EXTRASAMPLE_ASSOCALPHA;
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
  const double pixelBits = photometric_ == PHOTOMETRIC_YCBCR ? bits_ : bits_ * stored_.channels;
  checkPlausibleSize(shape_, double(shape_.pixels()) * pixelBits / 8 / bestTiffRatio(compression_),
                     fileBytes);
  blockWidth_ = tiled_ ? file_.field<uint32_t>(TIFFTAG_TILEWIDTH) : shape_.width;
  blockHeight_ = tiled_ ? file_.field<uint32_t>(TIFFTAG_TILELENGTH)
                        : std::min<uint32_t>(file_.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), shape_.height);
  constexpr uint64_t kLargestUsualTile = uint64_t(4096) * 4096;
  const uint64_t blockPixels = uint64_t(blockWidth_) * blockHeight_;
  if (blockPixels == 0 || blockPixels > std::max(kLargestUsualTile, 4 * shape_.pixels()) ||
      std::max(blockWidth_, blockHeight_) > kMaxSide) {
    throw Error("bad TIFF: blocks of {}x{} pixels do not suit the image", blockWidth_, blockHeight_);
  }
}

void TiffPixels::decode(Image& page) {
  if (photometric_ == PHOTOMETRIC_YCBCR) return decodeYCbCr(page);
  if (stored_ == shape_) {
    readSamples(page);
  } else {
    Image samples(stored_);
    readSamples(samples);
    photometric_ == PHOTOMETRIC_PALETTE ? lookUpPalette(samples, palette_, page) : inksToRgb(samples, page);
  }
  if (photometric_ == PHOTOMETRIC_MINISWHITE) invertGrey(page);
  if (premultiplied_) divideByAlpha(page);
}

void TiffPixels::readSamples(Image& samples) {
  TIFF* tiff = file_.get();
  const bool verbatim =
      number_ == kNumberTypeOf<float> || (stored_.type != SampleType::F32 && bits_ % 8 == 0);
  if (verbatim && !tiled_ && !planar_) {
    for (int top = 0; top < stored_.height; top += int(blockHeight_)) {
      const int rows = std::min(int(blockHeight_), stored_.height - top);
      const auto bytes = tmsize_t(rows * stored_.rowBytes());
      file_.checkPixels(TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, 0), samples.row(top), bytes) ==
                        bytes);
      spreadRows(samples, top, rows);
    }
    return;
  }
  const size_t rowBits = size_t(blockWidth_) * (planar_ ? 1 : stored_.channels) * bits_;
  const Buffer block(divideRoundingUp<size_t>(rowBits, 8) * blockHeight_);
  for (int plane = 0; plane < (planar_ ? stored_.channels : 1); ++plane) {
    for (int top = 0; top < stored_.height; top += int(blockHeight_)) {
      for (int left = 0; left < stored_.width; left += int(blockWidth_))
        readBlock(samples, block, left, top, plane);
    }
  }
}

void TiffPixels::readBlock(Image& samples, const Buffer& block, int left, int top, int plane) {
  TIFF* tiff = file_.get();
  const size_t blockRowBytes = block.size() / blockHeight_;
  const int rows = std::min(int(blockHeight_), stored_.height - top);
  const size_t columns = std::min(int(blockWidth_), stored_.width - left);
  const auto room = tmsize_t(block.size());
  const tmsize_t got =
      tiled_ ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block.data(), room)
             : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.data(), room);
  file_.checkPixels(got >= tmsize_t(rows * blockRowBytes));
  const size_t sampleBytes = bytesPerSample(stored_.type);
  const size_t pixelBytes = stored_.pixelBytes();
  Bytes planeRow(planar_ ? columns * sampleBytes : 0);
  for (int y = 0; y < rows; ++y) {
    uint8_t* to = samples.row(top + y) + left * pixelBytes + plane * sampleBytes;
    unpack(block.data() + y * blockRowBytes, planar_ ? columns : columns * stored_.channels,
           planar_ ? planeRow.data() : to);
    for (size_t x = 0; planar_ && x < columns; ++x)
      std::memcpy(to + x * pixelBytes, &planeRow[x * sampleBytes], sampleBytes);
  }
}

void TiffPixels::unpack(const uint8_t* from, size_t count, uint8_t* to) const {
  if (stored_.type == SampleType::F32)
    return convertNumbers(from, number_, count, reinterpret_cast<float*>(to));
  if (bits_ % 8 == 0) {
    std::memcpy(to, from, count * number_.bytes);
    return;
  }
  const uint32_t maximum = (1U << bits_) - 1;
  const auto white = photometric_ == PHOTOMETRIC_PALETTE ? maximum : uint32_t(whiteOf(stored_.type));
  withIntegerType(stored_.type, [&]<class T>(T) {
    for (size_t i = 0; i < count; ++i)
      reinterpret_cast<T*>(to)[i] = scaledLevel(packedSample(from, i, bits_), maximum, white);
  });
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
  forEachPixelPair<uint8_t, uint8_t>(page, page, [&](const uint8_t* /*old*/, uint8_t* to) {
    std::memcpy(to, from, 3);
    from += 4;
  });
}

}  // namespace warpix
