#include "core/image.hpp"

#include <array>

#include "core/error.hpp"

namespace warpix {

const char* depthName(SampleType type) {
  return type == SampleType::U8 ? "8-bit" : type == SampleType::U16 ? "16-bit" : "float";
}

std::string describe(const ImageShape& shape) {
  constexpr std::array kLayouts = {"grey", "grey+alpha", "RGB", "RGBA"};
  constexpr std::array kLabelTypes = {"", "int8", "int16", "uint32", "int32", "uint64", "int64"};
  const bool wide = shape.labelType != LabelType::AsSamples;
  const int channels = shape.channels / samplesPerLabel(shape.labelType);
  std::string layout = fmt::format("{}-channel", channels);
  if (wide) {
    layout = channels == 1 ? "labels" : layout + " labels";
  } else if (channels == 1 || channels == 3 || shape.hasAlpha()) {
    layout = kLayouts.at(channels - 1);
  }
  if (shape.hasNoData) layout += fmt::format(" (no-data {})", shape.noData());
  return fmt::format("{}x{} {} {}", shape.width, shape.height,
                     wide ? kLabelTypes.at(size_t(shape.labelType)) : depthName(shape.type), layout);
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
