// The kernel that warps through a lens: Brown's model (1966), with OpenCV's rational radial term.
#pragma once

#include "kernels/warp/warp_pixel.hpp"

namespace warpix {

/// From ideal points on the plane at depth 1 to pixels of the source.
struct Lens {
  double k1, k2, p1, p2, k3, k4, k5, k6;
  /// The first two rows of the camera matrix.
  double camera[6];
  /// Beyond this squared radius the model folds back, so nothing is visible.
  double squaredReach;

  WARPIX_HD double radialFactor(double squared) const {
    return (1 + ((k3 * squared + k2) * squared + k1) * squared) /
           (1 + ((k6 * squared + k5) * squared + k4) * squared);
  }
  WARPIX_HD double tangentialX(double x, double y) const { return 2 * p1 * x * y + p2 * (3 * x * x + y * y); }
  WARPIX_HD double tangentialY(double x, double y) const { return p1 * (x * x + 3 * y * y) + 2 * p2 * x * y; }

  /// The depth is positive within the reach.
  WARPIX_HD Projected<double> pixelOf(double x, double y) const {
    const double squared = x * x + y * y;
    const double factor = radialFactor(squared);
    const double u = x * factor + tangentialX(x, y), v = y * factor + tangentialY(x, y);
    return {camera[0] * u + camera[1] * v + camera[2], camera[4] * v + camera[5], squaredReach - squared};
  }
};

/// The warp's `inverse` is affine, and leads from the target to the lens's ideal points. It has no fixed
/// point or antialiasing.
struct LensKernel : WarpKernel {
  static constexpr const char* kName = "lens";

  Lens lens;

  /// For Nearest it includes the half pixel that turns flooring into rounding.
  WARPIX_HD Projected<double> sourceOf(double x, double y) const {
    const Projected<double> point =
        lens.pixelOf(inverse[0] * x + inverse[1] * y + inverse[2], inverse[4] * y + inverse[5]);
    const double half = interpolation == Interpolation::Nearest ? 0.5 : 0;
    return {point.x + half, point.y + half, point.depth};
  }
};

void launch(const LensKernel& kernel, ThreadPool& threads);
void launch(Batch<LensKernel> batch, CudaStream stream);

/// One sample of the source, under any border.
template <class T, int N>
WARPIX_HD void storeSampleAt(const WarpKernel& kernel, const Projected<double>& point, T* pixel) {
  const ImageShape& shape = kernel.source.shape;
  const bool visible = point.depth > 0;
  const Position position = {foldedToFixed(visible ? point.x : 0, shape.width, kernel.border),
                             foldedToFixed(visible ? point.y : 0, shape.height, kernel.border)};
  SourceWindow<T, N> window(kernel, position, visible);
  if (storeWithoutFloats(window, position, pixel)) return;
  SampleMean<T, N> mean;
  mean.add(window, position);
  mean.store(window, 1, pixel);
}

}  // namespace warpix
