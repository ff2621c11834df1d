// Tells stray bytes after a whole scan from the rest of a damaged one. libjpeg says the same of both.
#pragma once

#include "formats/image/jpeg/jpeg.hpp"

namespace warpix {

/// Whether the scan ends as an encoder ends it: its last byte is filled with ones, and what
/// follows is not more of its blocks. Nothing may follow where the file ends without a marker. The codec has
/// just read the header. Nothing unless the file is one baseline scan.
std::optional<bool> scanEndsSoundly(const jpeg_decompress_struct& codec);

}  // namespace warpix
