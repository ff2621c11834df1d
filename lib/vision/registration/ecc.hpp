// Refinement of a map on all pixels at once, for images too faint, noisy or smooth for small patches. Like
// ECC (Evangelidis and Psarakis 2008) it is blind to gain and offset, which here may also vary across the
// image.
#pragma once

#include "core/point_pair.hpp"
#include "kernels/ransac/hypotheses.hpp"
#include "vision/registration/luma_pyramid.hpp"

namespace warpix {

/// Lengths are in pixels of the full images.
struct DenseFit {
  /// From the input to the reference.
  Matrix3 matrix;
  /// The simplest that the pixels do not contradict. Freedom that is not needed only adds noise.
  MotionModel model = MotionModel::Shift;
  int level = 0;
  /// Standard deviations: of a shift alone, and at the worst corner of the overlap.
  double shiftError = 0;
  double cornerError = 0;
  /// Where the cells of a grid over the overlap lie, each by itself.
  std::vector<PointPair> cells;
};

/// Gauss-Newton iterations on one level, from within about two of its pixels, for a map of `model` or a
/// simpler one. Nothing if they do not converge.
std::optional<DenseFit> fitOnLevel(const PyramidPair& pair, int level, const Matrix3& start,
                                   MotionModel model);

/// Goes on to finer levels until noise makes them worse.
DenseFit fitOnFinerLevels(const PyramidPair& pair, DenseFit fit, MotionModel model);

}  // namespace warpix
