// Finds where each image of a set lies in their mosaic.
#pragma once

#include "vision/stitching/linking.hpp"

namespace warpix::stitching {

struct Layout {
  /// The image on whose plane the mosaic lies. It is moved by whole pixels.
  int anchor = 0;
  MotionModel model = MotionModel::Shift;
  Size size;
  /// From each image onto the mosaic. Nothing for one that fits nowhere.
  Poses poses;
  /// Among all images, also those that are not placed.
  std::vector<Link> links;
  /// The pairs that lie on each other, but show different things.
  PairList conflicts;
};

/// Without an anchor, it places the largest group of images, around its most central one. There is at least
/// one view. A mosaic that is too wide for a plane, or over `maxPixels`, is an Error.
Layout layOut(Workers& workers, Views views, MotionModel model, std::optional<int> anchor,
              uint64_t maxPixels);

}  // namespace warpix::stitching
