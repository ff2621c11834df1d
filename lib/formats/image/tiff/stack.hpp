// What ImageJ, OME and tifffile say about a TIFF's pages, in the description of the first.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpix {

/// How many pages ImageJ wrote, or 0 for other files. Beyond 4 GiB it gives only the first a directory.
uint64_t imageJPageCount(std::string_view description);

/// Whether the pages run along several axes, such as channel, z and time, so that neighbours in the file are
/// not neighbours in space.
bool isHyperstack(std::string_view description, uint64_t pages);

}  // namespace warpix
