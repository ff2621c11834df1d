// Guesses how two star fields lie on each other from triangles of the same shape, as astroalign does (Beroiz,
// Cabral and Sanchez 2020).
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "vision/estimation/pair_set.hpp"
#include "vision/stars/star_detection.hpp"

namespace warpix {

/// Finds stars by their place.
class StarIndex {
 public:
  /// The stars outlive the index.
  explicit StarIndex(std::span<const Star> stars);

  /// Calls `visit(star, squaredDistance)` for each star within `radius` of a point, from left to right.
  template <class Visitor>
  void forEachNear(Point point, double radius, const Visitor& visit) const {
    const auto isLeft = [&](const Star* star) { return star->position.x < point.x - radius; };
    for (auto star = std::partition_point(byX_.begin(), byX_.end(), isLeft);
         star != byX_.end() && (*star)->position.x <= point.x + radius; ++star) {
      const double squared = squaredDistance((*star)->position, point);
      if (squared <= radius * radius) visit(**star, squared);
    }
  }

  /// Null if there is none within `radius`.
  const Star* nearest(Point point, double radius) const;

 private:
  std::vector<const Star*> byX_;
};

/// Up to `count` similarities, by how many bright stars they bring within `radius` of another. The stars are
/// brightest first.
std::vector<Matrix3> guessSimilarities(std::span<const Star> input, std::span<const Star> reference,
                                       double radius, size_t count);

}  // namespace warpix
