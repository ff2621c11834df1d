// Finds where one star field lies on another.
#pragma once

#include "vision/estimation/robust_fit.hpp"
#include "vision/stars/star_detection.hpp"

namespace warpix {

struct StarMatch {
  std::vector<PointPair> pairs;
  Fit fit;
};

/// Sources at the same place in both frames may be on the sensor, so they are the answer only if nothing else
/// is there. Of the options, the model, the threshold and the least number of inliers apply.
StarMatch matchStars(const StarField& input, const StarField& reference, const FitOptions& options);

}  // namespace warpix
