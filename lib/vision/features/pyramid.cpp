#include "vision/features/pyramid.hpp"

#include "kernels/common/elementary.hpp"

namespace warpix {

ImageView LevelLayout::add(Size size) {
  const ImageShape shape{size.width, size.height, 1, type_};
  const ImageView view{memory_ == nullptr ? nullptr : memory_ + bytes_, shape.stride(), shape};
  bytes_ += roundUpTo<size_t>(shape.storageBytes(), 256);
  return view;
}

void scaleLevel(Stream& stream, const ImageView& source, const ImageView& target, double origin,
                double step) {
  stream.run(ScaleLevelKernel{source, target, int(origin * ScaleLevelKernel::kUnit),
                              int(step * ScaleLevelKernel::kUnit)});
}

LevelBlur::LevelBlur(double sigma, int radius) : kernel_{.radius = radius} {
  const auto bell = [&](int k) { return exponential(-0.5 * k * k / (sigma * sigma)); };
  double sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += bell(k);
  for (int k = 0; k <= radius; ++k) kernel_.weights[k] = float(bell(k) / sum);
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
