// Seeded fitting problems with known answers, for the tests and the benchmark.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/point_pair.hpp"

namespace warpix::test {

inline const Matrix3 kTrueHomography{{0.9, 0.1, 20, -0.1, 1.1, 5, 1e-4, 5e-5, 1}};

/// Points spread over 1000 x 1000. The first `right` follow `map`, with Gaussian noise; the others lead
/// anywhere.
inline std::vector<PointPair> noisyPairs(const Matrix3& map, size_t count, size_t right, double noise,
                                         unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> anywhere(0, 1000);
  std::normal_distribution<double> normal;
  std::vector<PointPair> pairs(count);
  for (size_t i = 0; i < count; ++i) {
    const Point from{anywhere(random), anywhere(random)};
    const Point image = map.apply(from);
    pairs[i] = {from, i < right ? Point{image.x + noise * normal(random), image.y + noise * normal(random)}
                                : Point{anywhere(random), anywhere(random)}};
  }
  return pairs;
}

/// The greatest distance between the images of a rectangle's corners under two maps.
inline double cornerError(const Matrix3& map, const Matrix3& truth, Size size = {1000, 1000}) {
  double worst = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const Point point{corner % 2 * (size.width - 1.0), (corner >> 1) * (size.height - 1.0)};
    const double error =
        std::hypot(map.apply(point).x - truth.apply(point).x, map.apply(point).y - truth.apply(point).y);
    worst = error <= worst ? worst : error;
  }
  return worst;
}

}  // namespace warpix::test
