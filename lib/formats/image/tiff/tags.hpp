// The metadata that only TIFF has room for: GeoTIFF's place on the map, and the axes of OME and ImageJ
// stacks.
#pragma once

#include "formats/image/image_change.hpp"

namespace warpix {

struct TiffTags {};

/// What is still true after the change.
TiffTags updatedTiffTags(const TiffTags& tags, const ImageChange& change, Warnings& warnings);

}  // namespace warpix
