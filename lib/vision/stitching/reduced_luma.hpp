// The brightness of a part of an image, at a lower resolution.
#pragma once

#include "vision/registration/plane.hpp"
#include "vision/stitching/areas.hpp"

namespace warpix::stitching {

/// Each pixel is the mean over the colour channels of `step` by `step` pixels, or NaN if one of them is
/// empty. The image is on the host, and the box is at least one step wide and high.
Plane reducedLuma(const Image& image, const Box& box, int step);

/// From that plane to the image.
inline Matrix3 fromReduced(const Box& box, int step) {
  return Matrix3::shift(box.left + (step - 1) / 2.0, box.top + (step - 1) / 2.0) * Matrix3::scale(step, step);
}

/// The least step that leaves at most so many pixels, unless that leaves none.
int stepFor(Size size, double pixels);

}  // namespace warpix::stitching
