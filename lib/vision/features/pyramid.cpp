#include "vision/features/pyramid.hpp"

#include "kernels/common/elementary.hpp"
#include "kernels/features/pyramid.hpp"

namespace warpix {

Image scaleLevel(Stream& stream, const Image& image, Size size, double origin, double step) {
  Image result = stream.image({size.width, size.height, 1, image.type()});
  stream.run(ScaleLevelKernel{image.view(), result.view(), int(origin * ScaleLevelKernel::kUnit),
                              int(step * ScaleLevelKernel::kUnit)});
  return result;
}

Image blurLevel(Stream& stream, const Image& image, double sigma, int radius) {
  Image result = stream.image(image.shape());
  BlurLevelKernel kernel{image.view(), result.view(), radius};
  const auto bell = [&](int k) { return exponential(-0.5 * k * k / (sigma * sigma)); };
  double sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += bell(k);
  for (int k = 0; k <= radius; ++k) kernel.weights[k] = float(bell(k) / sum);
  stream.run(kernel);
  return result;
}

}  // namespace warpix
