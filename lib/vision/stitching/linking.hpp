// The three ways to find that two images overlap. Each measures its links on the pixels, and adds them to the list.
#pragma once

#include "vision/stitching/link.hpp"
#include "vision/stitching/workers.hpp"

namespace warpix::stitching {

/// Matches the likeliest pairs, until that joins no more groups.
void linkByFeatures(Workers& workers, Views views, MotionModel model, std::vector<Link>& links);

/// Joins further groups by the correlation of images of one size, as tiles are. It finds only shifts. Neighbours
/// in the list are tried first.
void linkByCorrelation(Workers& workers, Views views, MotionModel model, std::vector<Link>& links);

/// Links the images that overlap under their poses, which map them onto one plane.
void linkByPoses(Workers& workers, Views views, std::span<const std::optional<Matrix3>> poses, MotionModel model,
                 std::vector<Link>& links);

}  // namespace warpix::stitching
