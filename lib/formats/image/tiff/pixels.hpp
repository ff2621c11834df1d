// Decodes the pixels of a TiffFile's current page.
#pragma once

#include <atomic>

#include "formats/image/tiff/tiff.hpp"

namespace warpix {

/// Its size is 0 bytes for samples of under 8 bits.
NumberType numberTypeOfPage(const TiffFile& file);

class TiffPixels {
 public:
  /// Refuses a kind of page that is not read, and one that is over a limit.
  TiffPixels(TiffFile& file, ByteSource& source, const ReadOptions& options);

  const ImageShape& shape() const { return shape_; }
  bool roundsSamples() const {
    return (shape_.type == SampleType::F32 && number_.exceedsFloat()) || premultiplied_ ||
           photometric_ == PHOTOMETRIC_SEPARATED;
  }
  /// As in Metadata.
  const Bytes& labelPalette() const { return labelPalette_; }
  const TiffLayout& layout() const { return layout_; }
  /// `threads`, if not null, share the strips or tiles of a large page.
  void decode(Image& page, Warnings& warnings, ThreadPool* threads);

 private:
  void chooseColours(bool labels);
  void chooseLastChannel(ByteSource& source, LastChannel asked);
  void chooseNoData();
  void readPalette(bool labels);
  void checkSizes(uint64_t fileBytes);
  void readSamples(Image& samples, ThreadPool* threads);
  void readBlockRows(TiffFile& file, Image& samples, int begin, int end);
  void readBlock(TiffFile& file, Image& samples, const Buffer& block, int left, int top, int plane);
  void unpack(const uint8_t* from, size_t count, uint8_t* to);
  uint32_t widened(uint32_t packed) const;
  void decodeYCbCr(Image& page);

  TiffFile& file_;
  const ByteSource& source_;
  int bits_;
  int samples_;
  int photometric_;
  int compression_;
  bool tiled_;
  bool planar_;
  NumberType number_;
  /// The samples as numbers, before they are taken as colours.
  ImageShape stored_;
  ImageShape shape_;
  /// Of a strip or a tile.
  uint32_t blockWidth_ = 0;
  uint32_t blockHeight_ = 0;
  /// Red, green and blue of each index in turn, at the depth of shape_.
  std::vector<uint16_t> palette_;
  Bytes labelPalette_;
  TiffLayout layout_;
  /// As stored.
  std::optional<double> noData_;
  bool dropsNoData_ = false;
  bool premultiplied_ = false;
  std::atomic<bool> roundedIntegers_ = false;
};

}  // namespace warpix
