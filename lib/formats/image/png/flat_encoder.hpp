// The host's encoder for flat images: masks, drawings and screenshots. It looks for repeated strings.
#pragma once

#include <vector>

#include "core/thread_pool.hpp"

namespace warpix {

/// The zlib stream for the IDAT chunks of a host image of 8 or 16 bits and 1 to 4 channels.
std::vector<uint8_t> compressFlatPngRows(const ImageView& image, ThreadPool& threads);

}  // namespace warpix
