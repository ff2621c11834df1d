// The fast PNG encoder, which gives the same bytes on every device.
#pragma once

#include <functional>

#include "device/stream.hpp"

namespace warpix {

/// Gets an image's index, and the zlib stream for its IDAT chunks, which is valid during the call.
using PngRowsTaker = std::function<void(size_t, std::span<const uint8_t>)>;

/// Calls `take` for each image in order. They are on the stream's device, and have 8 or 16 bits and 1 to 4
/// channels. There is at least one.
void compressPngRows(Stream& stream, std::span<const ImageView> images, const PngRowsTaker& take);

/// The most device memory that this takes for an image.
uint64_t pngRowsScratchBytes(const ImageShape& shape);

}  // namespace warpix
