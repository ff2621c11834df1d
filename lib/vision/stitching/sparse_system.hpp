// Linear least squares in which each image has a few unknowns, and only linked images meet in one equation.
#pragma once

#include "vision/stitching/link.hpp"

namespace warpix::stitching {

/// The normal equations. They are ordered breadth first (Cuthill and McKee 1969), and solved by Cholesky's
/// method within their envelope, in one order on every machine.
class SparseSystem {
 public:
  /// Each image has `own` unknowns, and `shared` more belong to all.
  SparseSystem(size_t images, std::span<const Link> links, int own, int shared = 0);

  int unknownOf(int image, int number) const { return starts_[image] + number; }
  int sharedUnknown(int number) const { return sharedStart_ + number; }

  /// Adds the equation that the sum of `factors` times `unknowns` is `value`.
  void add(std::span<const int> unknowns, std::span<const double> factors, double value, double weight);
  /// Adds the equation that one unknown is `value`.
  void pull(int unknown, double value, double weight) { add({&unknown, 1}, std::array{1.0}, value, weight); }

  /// With the diagonal raised by the share `damping` (Marquardt 1963). What no equation fixes is 0.
  std::vector<double> solve(double damping = 0) const;

 private:
  std::vector<int> starts_;
  int sharedStart_ = 0;
  /// Of each row of the lower triangle: its first column, and where its column 0 would be in `values_`.
  std::vector<int> firstColumns_;
  std::vector<size_t> offsets_;
  std::vector<double> values_;
  std::vector<double> right_;
};

}  // namespace warpix::stitching
