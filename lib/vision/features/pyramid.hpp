// Making the levels of an image pyramid, from one channel of u8 or u16.
#pragma once

#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/features/pyramid.hpp"

namespace warpix {

/// Lays levels out in one buffer, since a GPU blurs a small one faster than it allocates one. Without memory,
/// it only counts their bytes.
class LevelLayout {
 public:
  LevelLayout(uint8_t* memory, SampleType type) : memory_(memory), type_(type) {}

  ImageView add(Size size);
  size_t bytes() const { return bytes_; }

 private:
  uint8_t* memory_;
  SampleType type_;
  size_t bytes_ = 0;
};

/// Pixel i of the target is interpolated at `origin + step * i`. Both are multiples of 2^-16.
ScaleLevelKernel levelScaling(const ImageView& source, const ImageView& target, double origin, double step);

/// The weights of a BlurLevelKernel, for a Gaussian that is cut off after the last.
void setGaussianWeights(double sigma, std::span<float> weights);

/// A Gaussian blur, cut off at `radius` (at most 8), with mirrored borders.
class LevelBlur {
 public:
  LevelBlur(double sigma, int radius);

  BlurLevelKernel of(const ImageView& source, const ImageView& target, const ImageView& halved = {}) const;

 private:
  BlurLevelKernel kernel_;
};

}  // namespace warpix
