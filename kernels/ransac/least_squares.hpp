// The loops over pairs in RANSAC's local optimisation. They run on the host for every device, since each sum
// is taken in the order of the pairs, and each step needs the one before it.
#pragma once

#include <vector>

#include "kernels/common/portable.hpp"

namespace warpix {

/// Weighted point pairs, in pixels.
class PairColumns {
 public:
  enum Column { FromX, FromY, ToX, ToY, Weight, kColumns };

  explicit PairColumns(size_t count) : count_(count), values_(kColumns * count + kWidestVector) {}

  size_t size() const { return count_; }
  double* operator[](Column column) { return values_.data() + column * count_; }
  const double* operator[](Column column) const { return values_.data() + column * count_; }

 private:
  static constexpr size_t kWidestVector = 8;

  size_t count_;
  std::vector<double> values_;
};

/// The normal equations for all nine elements of a map near the identity.
struct NormalSums {
  /// The matrix is a sum of Kronecker products of two symmetric 3x3 matrices.
  double products[6][6] = {};
  double gradient[9] = {};
};

/// A row-major map of the plane, and the errors under it that count.
struct ErrorLimits {
  const double* map;
  /// Pairs with a larger error are left out.
  double radius;
  /// A pair's MSAC gain falls from 1 to 0 at this error.
  double threshold;
};

struct NearPairs {
  std::vector<uint32_t> indices;
  /// The sum of their gains times their weights.
  double score = 0;
  /// Of those that gain anything.
  double inliers = 0;
  double inlierWeight = 0;
};

/// The pairs within the radius, and on this side of the map's horizon.
NearPairs nearPairsOf(const PairColumns& pairs, const ErrorLimits& limits);

struct ReweightedSums {
  NormalSums sums;
  /// The sum of the gains times the weights.
  double score = 0;
};

/// The equations that move the images of the pairs within the radius onto their partners, under Tukey's
/// biweight. Points are measured from the centre, in units of `scale`, a power of two.
ReweightedSums reweightedSumsOf(const PairColumns& pairs, const ErrorLimits& limits, double centreX,
                                double centreY, double scale);

}  // namespace warpix
