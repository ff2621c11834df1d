// From TIFF's other colour spaces to grey and RGB, for samples of 8 and 16 bits.
#pragma once

#include <vector>

#include "core/image.hpp"

namespace warpix {

/// `palette` has red, green and blue of each index in turn.
void lookUpPalette(const Image& indices, const std::vector<uint16_t>& palette, Image& page);

/// From CMYK, without colour management. A fifth sample is copied.
void inksToRgb(const Image& inks, Image& page);

/// Leaves alpha alone.
void invertGrey(Image& page);

}  // namespace warpix
