// Fits a map to matched stars, each by the precision of its position.
#pragma once

#include <optional>
#include <span>

#include "core/point_pair.hpp"
#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

struct StarPair {
  PointPair points;
  /// The expected squared error of each coordinate.
  double variance;
};

struct StarMap {
  Matrix3 matrix;
  MotionModel model = MotionModel::Similarity;
};

/// The simplest map, from a similarity up to `richest`, that fits the pairs as well as any: freedom that they
/// do not call for would only add their noise to its corners. `start` is near enough to tell the outliers.
/// Nothing if the pairs are too few.
std::optional<StarMap> fitToStars(std::span<const StarPair> pairs, const Matrix3& start, MotionModel richest);

}  // namespace warpix
