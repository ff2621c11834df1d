// The samples that a stack leaves out.
#pragma once

#include "kernels/common/no_data.hpp"

namespace warpix {

/// Gaps are always empty. NaNs and transparent pixels are if they are to be skipped.
struct Empties {
  NoData noData;
  bool nans = false;
  /// If not 0, the samples of a pixel with alpha: 2 or 4. Such a pixel is empty as a whole.
  int pixelSamples = 0;

  static Empties of(const ImageShape& shape, bool skipping) {
    return {NoData::of(shape), skipping && shape.type == SampleType::F32,
            skipping && shape.hasAlpha() ? shape.channels : 0};
  }

  WARPIX_HD bool possible() const { return noData.present || nans || pixelSamples != 0; }

  /// `index` counts from the start of a row. A row's padding holds whole pixels, so it may pass into others.
  WARPIX_HD bool isAlpha(size_t index) const {
    return pixelSamples != 0 && (index | size_t(pixelSamples - 1)) == index;
  }

  template <class T>
  WARPIX_HD bool marks(const T* samples, size_t index) const {
    if (pixelSamples == 0) return noData.marks(samples[index]) || (nans && std::isnan(float(samples[index])));
    const size_t alpha = index | size_t(pixelSamples - 1);
    bool empty = !(samples[alpha] > 0);
    if constexpr (std::is_same_v<T, float>) {
      for (int c = 1; c < pixelSamples; ++c) empty = empty || std::isnan(samples[alpha - c]);
    }
    return empty;
  }
};

/// What a result holds where all frames are empty.
template <class T>
WARPIX_HD T emptySample(const ImageShape& shape) {
  return toSample<T>(shape.hasAlpha() ? 0 : shape.hasNoData ? shape.noData() : NAN);
}

}  // namespace warpix
