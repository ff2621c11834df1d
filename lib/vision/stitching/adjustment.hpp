// Adjusts the maps of all images together, so that errors do not add up along a chain of them.
#pragma once

#include "vision/stitching/link.hpp"

namespace warpix::stitching {

/// From each image onto the anchor, with a positive depth in front of it. Nothing for those that no links
/// connect with it.
using Poses = std::vector<std::optional<Matrix3>>;

struct Adjustment {
  Poses poses;
  /// The simplest that no richer one fits much better. Freedom that is not needed bends a large mosaic.
  MotionModel model = MotionModel::Shift;
};

/// Minimises the distances between tied points in the images' own pixels, with a robust loss, by the method
/// of Levenberg and Marquardt.
Adjustment adjustPoses(Views views, std::span<const Link> links, int anchor, MotionModel richest);

/// The weighted root mean square of those distances for one link, and 0 for one without poses.
double misfitOf(const Link& link, const Poses& poses);

}  // namespace warpix::stitching
