#include "vision/registration/luma_pyramid.hpp"

#include <algorithm>
#include <cmath>

#include "vision/estimation/pixel_refinement.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr size_t kMostWorkingPixels = 2200000;
/// With half as much again for the shift, a side then fits a transform of 512.
constexpr int kLongestSearchedSide = 341;
/// Detail this near an edge depends on how the blur continues the image.
constexpr int kDetailMargin = 4;

Plane normalisedLuma(const Plane& luma) {
  const double middle = luma.quantile(0.5);
  double spread = double(luma.quantile(0.95)) - luma.quantile(0.05);
  if (spread == 0) spread = double(luma.quantile(1)) - luma.quantile(0);
  const double gain = spread > 0 ? 1 / spread : 1;
  // The limit keeps squares and their products within a float.
  return Plane::of(luma.size(), [&](int x, int y) {
    return std::isfinite(luma[y][x]) ? float(clampTo((luma[y][x] - middle) * gain, -1e4, 1e4)) : NAN;
  });
}

/// A pixel is hot or dead if it is further from its neighbours than three times their range. The most extreme
/// neighbour does not count, so that two may touch.
Plane despeckled(const Plane& luma) {
  return Plane::of(luma.size(), [&](int x, int y) {
    const float value = luma[y][x];
    if (x == 0 || y == 0 || x + 1 == luma.width() || y + 1 == luma.height()) return value;
    const float *above = luma[y - 1] + x, *own = luma[y] + x, *below = luma[y + 1] + x;
    const float sign = 2 * value > own[-1] + own[1] ? 1 : -1;
    float lowest = INFINITY, highest = -INFINITY, second = -INFINITY;
    for (const float neighbour :
         {above[-1], above[0], above[1], own[-1], own[1], below[-1], below[0], below[1]}) {
      lowest = minOf(lowest, sign * neighbour);
      second = maxOf(second, minOf(highest, sign * neighbour));
      highest = maxOf(highest, sign * neighbour);
    }
    return sign * value - second > 3 * (second - lowest) ? sign * (second + lowest) / 2 : value;
  });
}

}  // namespace

WorkingLuma::WorkingLuma(Stream& stream, const Shot& shot) {
  Image luma = toLuma(stream, shot.imageOn(stream), SampleType::F32);
  for (; luma.shape().pixels() > kMostWorkingPixels; ++level) luma = binomialOf(stream, luma, 2);
  plane = normalisedLuma(Plane(stream.toHost(std::move(luma))));
  plane.fillGaps();
  if (level == 0) plane = despeckled(plane);
}

LumaPyramid::Level::Level(Plane smoothedLuma, Plane ownHoles)
    : luma(std::move(smoothedLuma)), holes(std::move(ownHoles)) {
  if (std::max(luma.width(), luma.height()) > kLongestSearchedSide) return;
  const Plane octave = detailOf(luma);
  detail = Plane::of(luma.size(), [&](int x, int y) {
    if (!luma.holds({double(x), double(y)}, kDetailMargin - 0.5)) return 0.0F;
    return holes.width() == 0 ? octave[y][x] : octave[y][x] * maxOf(0.0F, 1 - 2 * holes[y][x]);
  });
}

LumaPyramid::LumaPyramid(Stream& stream, const Shot& shot) {
  const WorkingLuma& working = shot.derived<WorkingLuma>(stream);
  first = working.level;
  for (Plane luma = working.plane.smoothed(); std::min(luma.width(), luma.height()) >= kLeastSide;
       luma = levels.back().luma.decimated().smoothed())
    levels.emplace_back(std::move(luma), Plane());
}

int PyramidPair::firstSearched() const {
  int level = first();
  while (level < end() && (input[level].detail.width() == 0 || reference[level].detail.width() == 0)) ++level;
  return level;
}

Matrix3 onLevel(const Matrix3& map, int level) {
  const double step = std::ldexp(1.0, level);
  return Matrix3::scale(1 / step, 1 / step) * map * Matrix3::scale(step, step);
}

}  // namespace warpix
