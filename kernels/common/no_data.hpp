// Gaps: samples that hold an image's no-data value.
#pragma once

#include "kernels/common/sample.hpp"

namespace warpix {

/// An image with alpha marks its gaps there, and only carries a no-data value along.
WARPIX_HD bool mayHaveGaps(const ImageShape& shape) { return shape.hasNoData && !shape.hasAlpha(); }

struct NoData {
  bool present = false;
  float value = 0;

  static WARPIX_HD NoData of(const ImageShape& shape) { return {mayHaveGaps(shape), shape.noData()}; }

  WARPIX_HD bool marks(float sample) const {
    return present && (sample == value || (std::isnan(sample) && std::isnan(value)));
  }

  /// A result that is no gap. If it has the no-data value, it moves just far enough to differ: by a level,
  /// or by 16 steps of a float, since GDAL takes nearer floats for equal.
  template <class T>
  WARPIX_HD T avoidedBy(T sample) const {
    if (!present || float(sample) != value) return sample;
    if constexpr (std::is_same_v<T, float>) {
      return std::fabs(sample) < 0x1p-126F ? 0x1p-126F : bitCast<float>(bitCast<uint32_t>(sample) - 16);
    } else {
      return T(sample == 0 ? 1 : sample - 1);
    }
  }
};

}  // namespace warpix
