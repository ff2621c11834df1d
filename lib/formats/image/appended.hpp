// Detects further images after the end of a file's first one.
#pragma once

#include "io/byte_source.hpp"

namespace warpix {

constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";

/// Throws the Error for compressed frames one after another, as video tools write them.
[[noreturn]] void throwRunOfFrames(std::string_view format);

/// From the first JPEG that follows the end of this JPEG to the end of the file. Empty if there is none.
ByteSpan picturesAfterJpeg(ByteSpan file);

}  // namespace warpix
