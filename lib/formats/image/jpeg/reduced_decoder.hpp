// Decoding a baseline JPEG at a quarter or an eighth of its size on the host, to libjpeg's pixels.
#pragma once

#include "formats/image/jpeg/jpeg.hpp"

namespace warpix {

/// Takes a codec as decodeJpegsOnDevice() does, and leaves it as it was. False if the file is left to
/// libjpeg.
bool decodeReducedJpeg(const jpeg_decompress_struct& codec, bool listsPictures, Image& page);

}  // namespace warpix
