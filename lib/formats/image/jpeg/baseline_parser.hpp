// Preparing a JPEG for a decoder that takes baseline files only and reports no damage.
#pragma once

#include "formats/image/jpeg/jpeg.hpp"

namespace warpix {

/// From a codec that has read the header. Nothing for any but an ordinary baseline file.
std::optional<PlaneLayout> planeLayoutOf(const jpeg_decompress_struct& codec);

/// False for any other file, for one with a flaw in its tables or markers, and for one that another
/// JPEG follows, unless it `listsPictures`.
bool screenJpegOf(const jpeg_decompress_struct& codec, bool listsPictures, BaselineJpeg& baseline);

}  // namespace warpix
