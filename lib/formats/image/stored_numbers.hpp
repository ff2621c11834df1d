// The types of number behind the f32 samples that a file's pages are read as.
#pragma once

#include "io/numbers.hpp"

namespace warpix {

/// One for each page of a TIFF file, and none for any other file. It reads headers only.
std::vector<NumberType> tiffNumberTypes(ByteSource& source);

}  // namespace warpix
