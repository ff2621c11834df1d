// Whether a picture needs its colour profile or tags to look right.
#pragma once

#include "formats/image/metadata.hpp"

namespace warpix {

/// Whether H.273's code points are sRGB's, unspecified, or video's near equals of them.
bool isOrdinaryColour(int primaries, int transfer);

/// The name of what `format` has no room for, if the picture looks different without it. Otherwise empty.
std::string_view lostColourSpace(const Metadata& metadata, const ImageFormat& format);

}  // namespace warpix
