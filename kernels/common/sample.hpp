// Turning computed values into stored samples.
#pragma once

#include "kernels/common/image_view.hpp"

namespace warpix {

/// CPUs and GPUs make different NaNs, so every NaN that arithmetic stores is this one.
constexpr uint32_t kCanonicalNanBits = 0x7FC00000;

/// Integers are rounded to nearest, halves up, and saturated, with NaN as 0. Floats get the canonical NaN.
template <class T>
WARPIX_HD T toSample(float value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? bitCast<float>(kCanonicalNanBits) : value;
  } else {
    return T(int(clampTo(value + 0.5F, 0.0F, whiteOf(kSampleTypeOf<T>))));
  }
}

/// 0.299 R + 0.587 G + 0.114 B, exactly rounded for integers.
template <class T>
WARPIX_HD T luma(T red, T green, T blue) {
  if constexpr (std::is_same_v<T, float>) {
    return 0.299F * red + 0.587F * green + 0.114F * blue;
  } else {
    return T((299U * red + 587U * green + 114U * blue + 500U) / 1000U);
  }
}

}  // namespace warpix
