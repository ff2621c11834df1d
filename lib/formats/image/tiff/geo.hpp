// Keeps a GeoTIFF's place on the map, and GDAL's metadata, true.
#pragma once

#include "formats/image/tiff/tags.hpp"

namespace warpix {

bool placesOnMap(const GeoTags& geo);

/// The tags that give each point of the picture its old place. What cannot follow is dropped with a warning.
GeoTags movedGeoTags(GeoTags geo, const Matrix3& matrix, Warnings& warnings);

/// `fits` is false if the format has no room for it, which leaves only the warnings.
std::string updatedGdalMetadata(std::string_view xml, const ImageChange& change, bool fits,
                                Warnings& warnings);

}  // namespace warpix
