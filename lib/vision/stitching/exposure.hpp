// Evens out the exposure of overlapping images: a gain for each channel of each (Brown and Lowe 2007), and
// one vignetting for all (Goldman and Chen 2005).
#pragma once

#include "kernels/filters/mosaic.hpp"
#include "vision/stitching/layout.hpp"

namespace warpix::stitching {

struct Exposure {
  /// One that changes nothing.
  static Exposure unchanged(Views views);

  /// For each image and colour channel.
  std::vector<std::vector<float>> gains;
  fusion::Vignetting vignetting;
  /// As in fusion::amplified(). It is 1 for images that have been through a camera's tone curve.
  float shoulder = 0;
};

/// With `keepsAnchor`, the anchor's gains are 1. Otherwise their geometric mean is, or less if they would
/// clip.
Exposure evenExposure(Workers& workers, Views views, const Layout& layout, bool keepsAnchor);

/// The share of the width in the square of the diagonal.
inline double widenessOf(Size size) {
  const double width = size.width, height = size.height;
  return width * width / (width * width + height * height);
}

}  // namespace warpix::stitching
