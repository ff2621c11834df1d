// A calibrated camera, in OpenCV's pinhole model.
#pragma once

#include "kernels/common/matrix3.hpp"

namespace warpix {

struct Camera {
  /// From the plane at depth 1 to pixels.
  Matrix3 matrix;
  /// k1, k2, p1, p2, k3, k4, k5 and k6.
  std::array<double, 8> distortion = {};
  /// Of the images that it was calibrated on, if that is known.
  std::optional<Size> size;
};

}  // namespace warpix
