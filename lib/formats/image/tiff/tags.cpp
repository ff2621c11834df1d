#include "formats/image/tiff/tags.hpp"

#include "formats/image/codec.hpp"
#include "formats/image/tiff/change.hpp"
#include "formats/image/tiff/geo.hpp"
#include "formats/image/tiff/stack.hpp"

namespace warpix {

TiffTags updatedTiffTags(const TiffTags& tags, const ImageChange& change, Warnings& warnings) {
  const bool fits = change.format == nullptr || change.format == &kTiffFormat;
  if (!fits && change.to.hasNoData && !std::isnan(change.to.noData())) {
    warnings.add("{} cannot mark no-data, so its gaps are plain samples of {}; write tif",
                 change.format->name, change.to.noData());
  }
  // These two say what the samples are, so they are never stripped.
  TiffTags updated{.layout = keepsChannels(change) ? tags.layout : TiffLayout(), .noData = tags.noData};
  if (change.strip == Strip::All) return updated;

  if (change.strip != Strip::Gps && fits) {
    updated.geo = movedGeoTags(tags.geo, change.matrix, warnings);
  } else if (change.strip != Strip::Gps && placesOnMap(tags.geo)) {
    warnings.add("its place on the map was dropped, as {} has no room for it; write tif",
                 change.format->name);
  }
  updated.gdalMetadata = updatedGdalMetadata(tags.gdalMetadata, change, fits, warnings);
  if (fits) {
    updated.stack = updatedStackTags(tags.stack, change, warnings);
  } else if (hasAxesOrPixelSize(tags.stack)) {
    warnings.add("its axes and pixel size were dropped, as {} has no room for them; write tif",
                 change.format->name);
  }
  return updated;
}

}  // namespace warpix
