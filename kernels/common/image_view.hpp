// How kernels see an image.
#pragma once

#include <type_traits>

#include "kernels/common/portable.hpp"

namespace warpix {

enum class SampleType : uint8_t { U8, U16, F32 };

WARPIX_HD constexpr int bytesPerSample(SampleType type) {
  return type == SampleType::U8 ? 1 : type == SampleType::U16 ? 2 : 4;
}

/// The value of white, and of opaque alpha.
WARPIX_HD constexpr float whiteOf(SampleType type) {
  return type == SampleType::U8 ? 255.0F : type == SampleType::U16 ? 65535.0F : 1.0F;
}

template <class T>
constexpr SampleType kSampleTypeOf = sizeof(T) == 1   ? SampleType::U8
                                     : sizeof(T) == 2 ? SampleType::U16
                                                      : SampleType::F32;

/// Every row starts at a multiple of this many bytes. Kernels may read and write a row's padding.
constexpr size_t kRowAlignment = 16;

/// Kernels may read, but not write, this many bytes past the end of any buffer.
constexpr size_t kBufferSlack = 64;

/// What an image's channels mean.
enum class ChannelKind : uint8_t {
  Colour,   ///< 1 to 4 of them are grey, grey+alpha, RGB and RGBA.
  Labels,   ///< Laid out like colour, but the values name classes, so they are copied and never blended.
  Numbers,  ///< Measurements, such as bands or derivatives. None is alpha, and no colour profile applies.
};

/// The integers that labels are, where a sample type cannot say so. Labels are only copied, so they are kept
/// as their bits: I8 as one 8-bit sample, and the others as 1, 2 or 4 samples of 16 bits, the lowest first.
enum class LabelType : uint8_t { AsSamples, I8, I16, U32, I32, U64, I64 };

WARPIX_HD constexpr int samplesPerLabel(LabelType type) {
  return type >= LabelType::U64 ? 4 : type >= LabelType::U32 ? 2 : 1;
}

/// The most channels that an image may have.
constexpr int kMaxBands = 256;

/// Channels are interleaved.
struct ImageShape {
  int width = 0;
  int height = 0;
  int channels = 1;
  SampleType type = SampleType::U8;
  ChannelKind kind = ChannelKind::Colour;
  /// For numbers: this many neighbouring channels make one vector, such as (dx, dy).
  uint8_t components = 1;
  /// `channels` counts samples, of which a label may have several.
  LabelType labelType = LabelType::AsSamples;
  /// Whether samples of the value noData() are gaps, as GDAL means it.
  bool hasNoData = false;
  /// A float's bits, so that shapes whose value is NaN compare equal.
  uint32_t noDataBits = 0;

  WARPIX_HD float noData() const { return bitCast<float>(noDataBits); }
  WARPIX_HD void setNoData(float value) {
    hasNoData = true;
    noDataBits = bitCast<uint32_t>(value);
  }
  WARPIX_HD bool hasAlpha() const {
    return kind != ChannelKind::Numbers && labelType == LabelType::AsSamples &&
           (channels == 2 || channels == 4);
  }
  WARPIX_HD int colourChannels() const { return hasAlpha() ? channels - 1 : channels; }
  WARPIX_HD ImageShape resized(int newWidth, int newHeight) const {
    ImageShape shape = *this;
    shape.width = newWidth;
    shape.height = newHeight;
    return shape;
  }
  WARPIX_HD size_t pixels() const { return size_t(width) * size_t(height); }
  WARPIX_HD int pixelBytes() const { return channels * bytesPerSample(type); }
  WARPIX_HD size_t rowBytes() const { return size_t(width) * pixelBytes(); }
  /// Bytes from one row to the next.
  WARPIX_HD size_t stride() const { return roundUpTo(rowBytes(), kRowAlignment); }
  WARPIX_HD size_t storageBytes() const { return stride() * size_t(height); }

  bool operator==(const ImageShape&) const = default;
};

/// Samples that something else owns, in the memory of the device that runs the kernel.
struct ImageView {
  uint8_t* data = nullptr;
  size_t stride = 0;
  ImageShape shape;

  template <class T = uint8_t>
  WARPIX_HD T* row(int y) const {
    return reinterpret_cast<T*>(data + ptrdiff_t(y) * ptrdiff_t(stride));
  }
};

/// Calls `visit(T{})` with the C++ type of the samples.
template <class Visitor>
decltype(auto) withSampleType(SampleType type, Visitor&& visit) {
  if (type == SampleType::U8) return visit(uint8_t{});
  if (type == SampleType::U16) return visit(uint16_t{});
  return visit(float{});
}

/// Calls `visit(T{}, std::integral_constant<int, C>{})` for a picture of 1 to 4 channels.
template <class Visitor>
void withPixelType(const ImageShape& shape, Visitor&& visit) {
  withSampleType(shape.type, [&](auto sample) {
    if (shape.channels == 1) return visit(sample, std::integral_constant<int, 1>{});
    if (shape.channels == 2) return visit(sample, std::integral_constant<int, 2>{});
    if (shape.channels == 3) return visit(sample, std::integral_constant<int, 3>{});
    return visit(sample, std::integral_constant<int, 4>{});
  });
}

}  // namespace warpix
