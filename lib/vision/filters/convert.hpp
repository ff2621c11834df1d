// Changes of depth and channels. As in all of vision/, images and results are on the stream's device.
#pragma once

#include <array>

#include "device/stream.hpp"

namespace warpix {

/// White stays white: 255, 65535 or 1.
Image convertDepth(Stream& stream, const Image& image, SampleType type);

/// `low` becomes black and `high` white, in a picture of `type`.
Image mapRange(Stream& stream, const Image& image, double low, double high, SampleType type);

/// One channel of luma, rounded at the image's own depth and then converted to `type`. Alpha is ignored.
Image toLuma(Stream& stream, const Image& image, SampleType type);

/// An image with alpha laid over a colour in the image's own units. Grey uses the first value.
Image flattenAlpha(Stream& stream, const Image& image, const std::array<float, 3>& background);

}  // namespace warpix
