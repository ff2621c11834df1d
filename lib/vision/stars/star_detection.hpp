// Finds point sources on a smooth, noisy sky.
#pragma once

#include <vector>

#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

struct Star {
  Point position;
  /// The expected squared error of each coordinate, from the sky's noise and from neighbours.
  double variance = 0;
  /// The height of its smoothed peak, in standard deviations of the smoothed sky.
  double significance = 0;
  /// Its light above the sky, in the units of the image's luma.
  double flux = 0;
  /// The sigma of its Gaussian, in pixels.
  double width = 0;
};

struct StarField {
  Size size;
  /// Brightest first.
  std::vector<Star> stars;
  /// Where there is any source of light, also one that is blended, cut off or misshapen.
  std::vector<Star> peaks;
  /// A source that is less significant may be missing from those.
  double detectionLimit = 0;
};

/// Up to 2000 stars of an image on the stream's device. They are from about 1.2 to 20 pixels wide at half
/// their height; single hot pixels are none.
StarField findStars(Stream& stream, const Image& image);

}  // namespace warpix
