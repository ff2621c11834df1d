#include "vision/features/region_mask.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "kernels/common/sample.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {

Image paintedPixels(const Image& mask) {
  Image painted({mask.width(), mask.height()});
  const int colours = mask.shape().colourChannels();
  withSampleType(mask.type(), [&]<class T>(T) {
    const auto isSet = [](T sample) { return std::fabs(float(sample)) > 0; };
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        const T* pixel = mask.row<T>(y) + size_t(x) * mask.channels();
        const bool visible = !mask.shape().hasAlpha() || isSet(pixel[colours]);
        painted.row(y)[x] = visible && std::any_of(pixel, pixel + colours, isSet) ? 255 : 0;
      }
    }
  });
  return painted;
}

Image regionMask(Stream& stream, const Image* region, const ImageShape& input) {
  if (region == nullptr) return {};
  if (region->width() != input.width || region->height() != input.height) {
    throw Error("it is {}x{} and the region is {}x{}; give --region a mask of the input's size", input.width,
                input.height, region->width(), region->height());
  }
  return toLuma(stream, *region, SampleType::F32);
}

}  // namespace warpix
