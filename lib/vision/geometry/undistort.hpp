// Taking a calibrated lens's distortion out of its images. The result keeps the focal length.
#pragma once

#include "core/camera.hpp"
#include "kernels/warp/lens.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix {

class Undistort final : public Warp {
 public:
  /// Of the options, the sampling, the fill, the canvas rule and the limit count. Each page gets the
  /// `warnings`.
  Undistort(WarpOptions options, const Camera& camera, Warnings warnings = {});

  Plan plan(const Page& page) const override;

 private:
  const Lens* lens() const override { return &lens_; }
  void checkSize(Size size) const;
  /// Where a pixel of the source lands on a canvas of CanvasRule::Same, or the nearest place within the
  /// lens's reach.
  Point undistorted(Point pixel) const;
  Canvas canvasOf(Size size) const;

  Camera camera_;
  Lens lens_;
  Warnings warnings_;
};

}  // namespace warpix
