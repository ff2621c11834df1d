// Metadata to and from the tags of a TiffFile's current page.
#pragma once

#include "formats/image/tiff/tiff.hpp"

namespace warpix {

/// Nothing for square pixels without a unit, unless the unit is `namedElsewhere`, as ImageJ's is.
std::optional<Resolution> readTiffResolution(const TiffFile& file, bool namedElsewhere);
void writeTiffResolution(TiffFile& file, const Resolution& resolution);

GeoTags readGeoTags(const TiffFile& file);
void writeGeoTags(TiffFile& file, const GeoTags& geo);

/// Damaged entries are passed over.
std::vector<ImageJEntry> readImageJEntries(const TiffFile& file);
void writeImageJEntries(TiffFile& file, const std::vector<ImageJEntry>& entries);

}  // namespace warpix
