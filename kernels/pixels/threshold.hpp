// The kernel that compares each pixel's luma with one threshold.
#pragma once

#include "kernels/common/convert.hpp"

namespace warpix {

/// The source is grey or RGB, with or without alpha, and only grey has gaps. The target is 8-bit grey. A
/// pixel that is transparent, a gap or NaN gives 0.
struct ThresholdKernel {
  static constexpr const char* kName = "threshold";

  ImageView source;
  ImageView target;
  float threshold = 0;
  bool inverts = false;
};

void launch(const ThresholdKernel& kernel, ThreadPool& threads);
void launch(Batch<ThresholdKernel> batch, CudaStream stream);

template <class T, int kChannels>
class ThresholdFormula {
 public:
  WARPIX_HD explicit ThresholdFormula(const ThresholdKernel& kernel) : flips_(kernel.inverts ? 255 : 0) {
    const ImageShape& shape = kernel.source.shape;
    const float gap = shape.hasNoData ? shape.noData() : NAN;
    if constexpr (std::is_same_v<T, float>) {
      threshold_ = kernel.threshold;
      gap_ = gap;
    } else {
      constexpr float kWhite = whiteOf(kSampleTypeOf<T>);
      const bool belowBlack = kernel.threshold < 0;
      // No level is above white, so flipping that verdict gives "all are above".
      threshold_ = T(belowBlack ? kWhite : minOf(kernel.threshold, kWhite));
      if (belowBlack) flips_ ^= 255;
      hasGap_ = gap >= 0 && gap <= kWhite && gap == std::floor(gap);
      gap_ = T(hasGap_ ? gap : 0);
    }
  }

  WARPIX_HD uint8_t operator()(const T* pixel) const {
    const T level = lumaOfPixel(pixel, kChannels);
    bool known = !std::is_same_v<T, float> || !std::isnan(float(level));
    if constexpr (kChannels == 1) known &= (level != gap_) | !hasGap_;
    if constexpr (kChannels % 2 == 0) known &= pixel[kChannels - 1] > 0;
    const bool above = sizeof(T) == 1 && kChannels >= 3 ? isAboveIn16Bits(pixel) : level > threshold_;
    return known ? (above ? 255 : 0) ^ flips_ : 0;
  }

 private:
  /// Whether the luma of 8-bit RGB is above the threshold, without its division and in lanes half as wide.
  /// Luma's weights, in thousandths, are 256 + 43, 512 + 75 and 114.
  WARPIX_HD bool isAboveIn16Bits(const T* rgb) const {
    const int least = 1000 * int(threshold_) + 500, units = divideRoundingUp(least, 256);
    const auto low = uint16_t(43 * rgb[0] + 75 * rgb[1] + 114 * rgb[2] + uint16_t(256 * units - least));
    return uint16_t(rgb[0] + 2 * rgb[1] + (low >> 8)) >= uint16_t(units);
  }

  /// In the samples' own type, so that a vector holds as many as it can.
  T threshold_;
  T gap_;
  bool hasGap_ = true;
  uint8_t flips_;
};

}  // namespace warpix
