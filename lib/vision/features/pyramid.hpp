// Making the levels of an image pyramid, from one channel of u8 or u16.
#pragma once

#include <span>
#include <vector>

#include "core/matrix3.hpp"
#include "device/stream.hpp"
#include "kernels/features/pyramid.hpp"

namespace warpix {

/// Uninitialised images in one buffer, since a GPU blurs a small level faster than it allocates one.
class LevelImages {
 public:
  LevelImages() = default;
  /// `each` images of every size in turn.
  LevelImages(Stream& stream, std::span<const Size> sizes, SampleType type, int each = 1);

  const ImageView& operator[](size_t index) const { return views_[index]; }

 private:
  Buffer buffer_;
  std::vector<ImageView> views_;
};

/// Pixel i of the target is interpolated at `origin + step * i`. Both are multiples of 2^-16.
void scaleLevel(Stream& stream, const ImageView& source, const ImageView& target, double origin, double step);

/// A Gaussian blur, cut off at `radius` (at most 10), with mirrored borders.
class LevelBlur {
 public:
  LevelBlur(double sigma, int radius);

  BlurLevelKernel of(const ImageView& source, const ImageView& target, const ImageView& halved = {}) const;

 private:
  BlurLevelKernel kernel_;
};

}  // namespace warpix
