// Integral images.
#pragma once

#include "device/stream.hpp"

namespace warpix {

/// Of an int64_t, or for floats of a double, for each sample.
inline size_t integralBytes(const ImageShape& shape) {
  return shape.pixels() * shape.channels * sizeof(int64_t);
}

/// Puts each channel's inclusive sums into memory of the stream's device. Gaps and NaN count as 0.
void integrate(Stream& stream, const Image& image, void* sums);

}  // namespace warpix
