#include "formats/image/metadata.hpp"

namespace warpix {

Metadata updatedMetadata(const Metadata& metadata, const ImageChange& change, Warnings& warnings) {
  Metadata updated = metadata;
  updated.tiff = updatedTiffTags(metadata.tiff, change, warnings);
  return updated;
}

}  // namespace warpix
