// The fast PNG encoder, which gives the same bytes on every device.
#pragma once

#include "formats/image/compressed.hpp"

namespace warpix {

/// The zlib stream for the IDAT chunks of an image on the stream's device, of 8 or 16 bits and 1 to 4
/// channels.
Compressed compressPngRows(Stream& stream, const ImageView& image);

/// The device memory that this takes, for an image that does not shrink.
uint64_t pngRowsScratchBytes(const ImageShape& shape);

}  // namespace warpix
