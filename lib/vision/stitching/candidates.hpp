// Which pairs of a large set are worth a full match, at a cost that grows with the features and not the
// pairs.
#pragma once

#include "vision/stitching/view.hpp"
#include "vision/stitching/workers.hpp"

namespace warpix::stitching {

struct Candidate {
  /// The first is the lower.
  int first;
  int second;
  int votes = 0;
};

/// The pairs with similar features, by falling votes. For a few images it is all pairs.
std::vector<Candidate> rankPairs(Workers& workers, Views views);

/// Whether two keypoints lie at one place in their frames, as dust, hot pixels and logos do.
inline bool standsStill(Point a, Point b, int featureStep) {
  return std::fabs(a.x - b.x) + std::fabs(a.y - b.y) < featureStep;
}

}  // namespace warpix::stitching
