// Point pairs, with what robust fitting needs to know of their layout.
#pragma once

#include <span>
#include <vector>

#include "core/point_pair.hpp"
#include "vision/estimation/gauss_newton.hpp"

namespace warpix {

/// The mean of one side's points.
Point centroidOf(std::span<const PointPair> pairs, Point PointPair::*side);

/// The standard deviations of one side's points, in the directions of the greatest and of the least.
struct PointSpread {
  double along, across;
};
PointSpread spreadOf(std::span<const PointPair> pairs, Point PointPair::*side);

/// The position and spread of one side's points, estimated robustly.
struct PointLayout {
  Normalisation frame;
  /// The longer side and the area of a rectangle that the points would fill. Both are positive.
  double extent = 1;
  double area = 1;
  /// Points closer than this count as one.
  double resolution = 1;

  bool samePoint(Point a, Point b) const { return squaredDistance(a, b) < resolution * resolution; }
};

struct PairSet {
  /// `pairs` is not empty, and outlives this.
  PairSet(std::span<const PointPair> pairs, MotionModel model, double threshold, uint64_t seed);

  /// The values of a PairArrays, in `order`.
  std::vector<float> kernelArrays() const;
  /// Those of a PairColumns, in the pairs' own order.
  std::vector<double> kernelColumns() const;

  bool sharePoint(const PointPair& a, const PointPair& b) const {
    return from.samePoint(a.from, b.from) || to.samePoint(a.to, b.to);
  }

  std::span<const PointPair> pairs;
  /// A seeded shuffle, so that the first pairs are a fair sample of all.
  std::vector<uint32_t> order;
  PointLayout from;
  PointLayout to;
  /// 1 over the number of pairs that share a point with this one, so that many-to-one matches count once.
  std::vector<float> weights;
  double totalWeight = 0;
};

}  // namespace warpix
