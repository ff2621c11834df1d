#include "formats/image/tiff/tags.hpp"

namespace warpix {

TiffTags updatedTiffTags(const TiffTags& tags, const ImageChange& /*change*/, Warnings& /*warnings*/) {
  return tags;
}

}  // namespace warpix
