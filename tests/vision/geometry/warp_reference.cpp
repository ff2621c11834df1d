#include "tests/vision/geometry/warp_reference.hpp"

#include <algorithm>
#include <cmath>

#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

double positiveRemainder(double value, double period) { return value - period * std::floor(value / period); }

/// -1 for the fill.
double referenceIndex(double index, double size, Border border) {
  switch (border) {
    case Border::Constant:
      return index >= 0 && index < size ? index : -1;
    case Border::Replicate:
      return std::clamp(index, 0.0, size - 1);
    case Border::Reflect:
      return size - 0.5 - std::abs(positiveRemainder(index, 2 * size) - size + 0.5);
    case Border::Reflect101:
      return size == 1 ? 0 : size - 1 - std::abs(positiveRemainder(index, 2 * size - 2) - size + 1);
    default:
      return positiveRemainder(index, size);
  }
}

double referenceWeight(double distance, Interpolation interpolation) {
  const double d = std::abs(distance);
  if (interpolation == Interpolation::Nearest) return distance >= -0.5 && distance < 0.5 ? 1 : 0;
  if (interpolation == Interpolation::Linear) return std::max(0.0, 1 - d);
  if (d < 1) return 1.5 * d * d * d - 2.5 * d * d + 1;
  return d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2 : 0;
}

/// With colour still multiplied by alpha.
std::array<double, 4> referenceSums(const Image& source, Point at, const Sampling& sampling) {
  const int last = source.channels() - 1;
  std::array<double, 4> sums = {};
  for (int tap = 0; tap < 16; ++tap) {
    const double x = std::floor(at.x) - 1 + (tap & 3);
    const double y = std::floor(at.y) - 1 + (tap >> 2);
    const double weight =
        referenceWeight(at.x - x, sampling.interpolation) * referenceWeight(at.y - y, sampling.interpolation);
    if (weight == 0) continue;
    const double column = referenceIndex(x, source.width(), sampling.border);
    const double row = referenceIndex(y, source.height(), sampling.border);
    const auto value = [&](int c) {
      return column < 0 || row < 0 ? sampling.fill[c] : sampleAt(source, int(column), int(row), c);
    };
    for (int c = 0; c <= last; ++c)
      sums[c] += weight * value(c) * (last % 2 == 1 && c < last ? value(last) : 1);
  }
  return sums;
}

bool nearlyHalfWay(double coordinate) { return std::abs(positiveRemainder(coordinate, 1) - 0.5) < 1e-5; }

}  // namespace

testing::AssertionResult matchesReferenceWarp(const Image& actual, const Image& source,
                                              const Matrix3& inverse, const Sampling& sampling) {
  const bool isFloat = source.type() == SampleType::F32;
  const double white = whiteOf(source.type());
  const int last = source.channels() - 1;
  std::array<double, 4> sums = {};
  const auto expected = [&](int x, int y, int c) -> double {
    if (inverse.depthAt({double(x), double(y)}) <= 0) return sampling.fill[c];
    const Point at = inverse.apply({double(x), double(y)});
    if (c == 0) sums = referenceSums(source, at, sampling);
    const bool weighted = last % 2 == 1 && c < last;
    // Either neighbour is nearest on a tie, and colour means nothing under next to no alpha.
    const bool tie =
        sampling.interpolation == Interpolation::Nearest && (nearlyHalfWay(at.x) || nearlyHalfWay(at.y));
    if (tie || (weighted && sums[last] < white / 20)) return sampleAt(actual, x, y, c);
    const double value = weighted ? sums[c] / sums[last] : sums[c];
    return isFloat ? value : std::clamp(value, 0.0, white);
  };
  return closeTo(actual, expected, isFloat ? 1e-4 : source.type() == SampleType::U8 ? 1 : 2);
}

}  // namespace warpix::test
