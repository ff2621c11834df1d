// How a pointwise formula reads and writes images of any depth and channels: as floats in their own units,
// with NaN for gaps. Such a formula is a struct with `make(kernel, pixels)`, a template over this or
// PixelRun.
#pragma once

#include "kernels/common/no_data.hpp"

namespace warpix {

WARPIX_HD float valueOfSample(const ImageShape& shape, float sample) {
  return NoData::of(shape).marks(sample) ? NAN : sample;
}

template <class T>
WARPIX_HD T sampleOfValue(const ImageShape& shape, float value) {
  const NoData noData = NoData::of(shape);
  return noData.present && std::isnan(value) ? toSample<T>(noData.value)
                                             : noData.avoidedBy(toSample<T>(value));
}

struct OnePixel {
  using Real = float;

  int x;
  int y;

  static WARPIX_HD float all(float value) { return value; }
  template <class Function>
  static WARPIX_HD float each(float value, const Function& function) {
    return function(value);
  }

  WARPIX_HD float load(const ImageView& image, int channel) const {
    const size_t at = size_t(x) * image.shape.channels + channel;
    const SampleType type = image.shape.type;
    return valueOfSample(image.shape, type == SampleType::U8    ? float(image.row<uint8_t>(y)[at])
                                      : type == SampleType::U16 ? float(image.row<uint16_t>(y)[at])
                                                                : image.row<float>(y)[at]);
  }

  WARPIX_HD void store(const ImageView& image, int channel, float value) const {
    const size_t at = size_t(x) * image.shape.channels + channel;
    if (image.shape.type == SampleType::U8) {
      image.row<uint8_t>(y)[at] = sampleOfValue<uint8_t>(image.shape, value);
    } else if (image.shape.type == SampleType::U16) {
      image.row<uint16_t>(y)[at] = sampleOfValue<uint16_t>(image.shape, value);
    } else {
      image.row<float>(y)[at] = sampleOfValue<float>(image.shape, value);
    }
  }
};

/// Where a formula treats all samples alike, each can count as a pixel, and is then read without a stride.
inline ImageView asOneChannel(ImageView image) {
  if (int64_t(image.shape.width) * image.shape.channels > INT32_MAX / 2) return image;
  image.shape.width *= image.shape.channels;
  image.shape.channels = 1;
  return image;
}

}  // namespace warpix
