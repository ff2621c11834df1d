// The mask that limits where corners and keypoints may lie.
#pragma once

#include "device/stream.hpp"

namespace warpix {

/// One 8-bit channel that is 0 where the host image `mask` is black, transparent or NaN, and white elsewhere.
Image paintedPixels(const Image& mask);

/// The f32 luma of `region`, which must have the input's size, or an image without data if it is null.
Image regionMask(Stream& stream, const Image* region, const ImageShape& input);

}  // namespace warpix
