// The mask that limits where corners and keypoints may lie.
#pragma once

#include "device/stream.hpp"

namespace warpix {

/// The f32 luma of `region`, which must have the input's size, or an image without data if it is null.
Image regionMask(Stream& stream, const Image* region, const ImageShape& input);

}  // namespace warpix
