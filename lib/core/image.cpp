#include "core/image.hpp"

#include <array>

#include "core/error.hpp"

namespace warpix {

const char* depthName(SampleType type) {
  return type == SampleType::U8 ? "8-bit" : type == SampleType::U16 ? "16-bit" : "float";
}

std::string describe(const ImageShape& shape) {
  constexpr std::array kLayouts = {"grey", "grey+alpha", "RGB", "RGBA"};
  const std::string layout =
      shape.channels <= 4 ? kLayouts.at(shape.channels - 1) : fmt::format("{}-channel", shape.channels);
  return fmt::format("{}x{} {} {}", shape.width, shape.height, depthName(shape.type), layout);
}

void checkPixelLimit(const char* what, double width, double height, uint64_t maxPixels) {
  if (!(width * height <= double(maxPixels))) {
    throw Error("{} is {:.12g}x{:.12g}, over the limit of {} pixels (--max-pixels)", what, width, height,
                maxPixels);
  }
  if (width > kMaxSide || height > kMaxSide) {
    throw Error("{} is {:.12g}x{:.12g}, over the limit of {} pixels a side", what, width, height, kMaxSide);
  }
}

}  // namespace warpix
