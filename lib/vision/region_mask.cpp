#include "vision/region_mask.hpp"

#include "core/error.hpp"
#include "vision/convert.hpp"

namespace warpix {

Image regionMask(Stream& stream, const Image* region, const ImageShape& input) {
  if (region == nullptr) return {};
  if (region->width() != input.width || region->height() != input.height) {
    throw Error("it is {}x{} and the region is {}x{}; give --region a mask of the input's size", input.width,
                input.height, region->width(), region->height());
  }
  return toLuma(stream, *region, SampleType::F32);
}

}  // namespace warpix
