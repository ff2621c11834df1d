#include "formats/image/codec.hpp"

namespace warpix {

ImageShape checkedShape(uint64_t width, uint64_t height, uint64_t channels, SampleType type,
                        const ReadOptions& options) {
  if (width == 0 || height == 0) throw Error("the image is {}x{}, and so has no pixels", width, height);
  checkPixelLimit("the image", double(width), double(height), options.maxPixels);
  if (channels < 1 || channels > 4) throw Error("the image has {} channels, and 1 to 4 are read", channels);
  return {int(width), int(height), int(channels), type};
}

int checkedPageCount(uint64_t pages) {
  if (pages == 0) throw Error("the file has no pages");
  if (pages > kMaxPages) throw Error("the file is over the limit of {} pages; split it", kMaxPages);
  return int(pages);
}

void checkPlausibleSize(const ImageShape& shape, double fewestBytes, uint64_t availableBytes) {
  if (fewestBytes > double(availableBytes)) {
    throw Error("the file is cut short: it cannot hold the {}x{} pixels that it claims", shape.width,
                shape.height);
  }
}

}  // namespace warpix
