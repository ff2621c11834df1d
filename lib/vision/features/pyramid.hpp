// Making the levels of an image pyramid, from one channel of u8 or u16.
#pragma once

#include "core/matrix3.hpp"
#include "device/stream.hpp"

namespace warpix {

/// Pixel i of the result is interpolated at `origin + step * i`. Both are multiples of 2^-16.
Image scaleLevel(Stream& stream, const Image& image, Size size, double origin, double step);

/// A Gaussian blur, cut off at `radius` (at most 10), with mirrored borders.
Image blurLevel(Stream& stream, const Image& image, double sigma, int radius);

}  // namespace warpix
