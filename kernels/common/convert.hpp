// The kernel that changes an image's depth or channels, pixel by pixel.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {

/// Source and target are of one size, and either has any depth.
struct ConvertKernel {
  static constexpr const char* kName = "convert";

  enum class Channels : uint8_t {
    Keep,     ///< The target has the source's channels.
    Luma,     ///< One channel: luma at the source's depth. Alpha is ignored.
    Flatten,  ///< The colour channels, laid over `background` by their alpha.
  };

  ImageView source;
  ImageView target;
  Channels channels = Channels::Keep;
  /// The target is value * scale + offset, rounded and saturated.
  float scale = 1;
  float offset = 0;
  /// In the source's units.
  float background[3] = {};
};

void launch(const ConvertKernel& kernel, ThreadPool& threads);
void launch(Batch<ConvertKernel> batch, CudaStream stream);

template <class To>
WARPIX_HD To rescaled(const ConvertKernel& kernel, float value) {
  return toSample<To>(value * kernel.scale + kernel.offset);
}

/// The luma of a pixel of 1 to 4 channels.
template <class T>
WARPIX_HD T lumaOfPixel(const T* pixel, int channels) {
  return channels < 3 ? pixel[0] : luma(pixel[0], pixel[1], pixel[2]);
}

template <class T>
WARPIX_HD float flattened(T colour, T alpha, float background) {
  const float opacity = float(alpha) / whiteOf(kSampleTypeOf<T>);
  return float(colour) * opacity + background * (1.0F - opacity);
}

}  // namespace warpix
