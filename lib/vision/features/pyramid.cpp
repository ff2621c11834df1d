#include "vision/features/pyramid.hpp"

#include "kernels/common/elementary.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {

ImageView LevelLayout::add(Size size) {
  const ImageShape shape{size.width, size.height, 1, type_};
  const ImageView view{memory_ == nullptr ? nullptr : memory_ + bytes_, shape.stride(), shape};
  bytes_ += roundUpTo(shape.storageBytes(), kLevelAlignment);
  return view;
}

ScaleLevelKernel levelScaling(const ImageView& source, const ImageView& target, double origin, double step) {
  return {source, target, int(origin * ScaleLevelKernel::kUnit), int(step * ScaleLevelKernel::kUnit)};
}

void setGaussianWeights(double sigma, std::span<float> weights) {
  const int radius = int(weights.size()) - 1;
  const auto bell = [&](int k) { return exponential(-0.5 * k * k / (sigma * sigma)); };
  double sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += bell(k);
  for (int k = 0; k <= radius; ++k) weights[k] = float(bell(k) / sum);
}

LevelBlur::LevelBlur(double sigma, int radius) : kernel_{.radius = radius} {
  setGaussianWeights(sigma, std::span(kernel_.weights, radius + 1));
}

BlurLevelKernel LevelBlur::of(const ImageView& source, const ImageView& target,
                              const ImageView& halved) const {
  BlurLevelKernel kernel = kernel_;
  kernel.source = source;
  kernel.target = target;
  kernel.halved = halved;
  return kernel;
}

}  // namespace warpix
