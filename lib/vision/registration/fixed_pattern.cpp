#include "vision/registration/fixed_pattern.hpp"

#include <algorithm>
#include <cmath>

#include "vision/registration/field_stop.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// Detail stands out from this many times the median energy, and is the same from this correlation.
constexpr float kOutstandingEnergy = 6;
constexpr float kFixedCorrelation = 0.85F;
/// On smaller levels a scene's own motion is too little to tell.
constexpr int kLeastCleanedSide = 100;
/// The largest share of the field that a fixed pattern covers, with its margins.
constexpr double kMostFixedShare = 0.4;

Plane withGaps(const Plane& plane, const Plane& holes) {
  return Plane::of(plane.size(), [&](int x, int y) { return holes[y][x] != 0 ? NAN : plane[y][x]; });
}

Plane filledIn(const Plane& luma, const Plane& holes) {
  Plane filled = withGaps(luma, holes);
  filled.fillGaps();
  return filled;
}

/// 1 on the pattern and around it, and otherwise 0. What is `outside` the field does not count as usual.
Plane fixedPixelsOf(const Plane& input, const Plane& reference, const Plane& outside) {
  const Plane a = detailOf(input), b = detailOf(reference);
  const Plane aa = (a * a).smoothed(2), bb = (b * b).smoothed(2), ab = (a * b).smoothed(2);
  const auto usual = [&](const Plane& energy) { return withGaps(energy, outside).quantile(0.5); };
  const float least = kOutstandingEnergy * std::sqrt(usual(aa) * usual(bb)) + 1e-10F;
  const Plane near =
      Plane::of(a.size(), [&](int x, int y) {
        return float(ab[y][x] > least && ab[y][x] > kFixedCorrelation * std::sqrt(aa[y][x] * bb[y][x]));
      }).smoothed();
  return Plane::of(a.size(), [&](int x, int y) { return float(near[y][x] > 0.1F); });
}

Plane greaterOf(const Plane& a, const Plane& b) {
  return Plane::of(a.size(), [&](int x, int y) { return std::max(a[y][x], b[y][x]); });
}

/// Without the field stop, which may be null, and if `findsPattern` without the pattern inside it.
std::optional<CleanedPyramids> cleanedPyramidsOf(const PyramidPair& pair, const Plane* stop,
                                                 bool findsPattern) {
  const int first = pair.first();
  Plane outside = stop != nullptr ? stop->copy() : Plane(pair.input[first].luma.size());
  // Each level is made from the cleaned one before it, so a sharp pattern leaves no halo on coarse levels.
  struct Step {
    Plane lumas[2], found;
  };
  std::vector<Step> steps;
  for (int level = first; level < pair.end(); ++level, outside = outside.decimated()) {
    const auto lumaOf = [&](int side, const LumaPyramid& plain) {
      return level == first ? filledIn(plain[level].luma, outside)
                            : steps.back().lumas[side].decimated().smoothed();
    };
    Step step{{lumaOf(0, pair.input), lumaOf(1, pair.reference)}};
    const Size size = step.lumas[0].size();
    const bool looks =
        findsPattern && (level == first || std::min(size.width, size.height) >= kLeastCleanedSide);
    step.found = looks ? fixedPixelsOf(step.lumas[0], step.lumas[1], outside) : Plane(size);
    for (Plane& luma : step.lumas) luma = filledIn(luma, step.found);
    steps.push_back(std::move(step));
  }
  Plane holes = std::move(steps.back().found);
  for (size_t i = steps.size() - 1; i-- > 0;)
    holes = greaterOf(steps[i].found, holes.doubled(steps[i].found.size()));
  if (stop != nullptr) holes = greaterOf(holes, *stop);
  const double share = holes.mean(), stopped = stop != nullptr ? stop->mean() : 0;
  if (share == 0 || share - stopped > kMostFixedShare * (1 - stopped)) return std::nullopt;

  CleanedPyramids cleaned;
  if (stop != nullptr) cleaned.fieldStop = stop->copy();
  cleaned.input.first = cleaned.reference.first = first;
  for (Step& step : steps) {
    cleaned.input.levels.emplace_back(std::move(step.lumas[0]), holes.copy());
    cleaned.reference.levels.emplace_back(std::move(step.lumas[1]), holes.copy());
    holes = holes.smoothed().decimated();
  }
  return cleaned;
}

}  // namespace

std::optional<CleanedPyramids> CleanedPyramids::of(const PyramidPair& pair) {
  const int first = pair.first();
  if (first >= pair.end() || pair.input[first].luma.size() != pair.reference[first].luma.size())
    return std::nullopt;
  const std::optional<Plane> stop = fieldStopOf(pair.input[first].luma, pair.reference[first].luma);
  std::optional<CleanedPyramids> cleaned = cleanedPyramidsOf(pair, stop ? &*stop : nullptr, true);
  if (!cleaned && stop) return cleanedPyramidsOf(pair, &*stop, false);
  return cleaned;
}

double CleanedPyramids::misfitOfPattern(const PyramidPair& plain, const Matrix3& map) const {
  const int level = input.first;
  const Plane a = detailOf(plain.input[level].luma), b = detailOf(plain.reference[level].luma);
  const Plane& holes = input[level].holes;
  const auto unexplained = [&](const Matrix3& motion) {
    double aa = 1e-30, bb = 1e-30, ab = 0;
    for (int y = 0; y < a.height(); ++y) {
      for (int x = 0; x < a.width(); ++x) {
        if (holes[y][x] == 0 || !b.holds({double(x), double(y)}, 4)) continue;
        const Point at = motion.apply({double(x), double(y)});
        if (!b.holds(at, 1)) continue;
        const double own = a[y][x], other = b.sample(at);
        aa += own * own;
        bb += other * other;
        ab += own * other;
      }
    }
    return 1 - ab / std::sqrt(aa * bb);
  };
  return unexplained(onLevel(map, level)) / (unexplained({}) + 1e-9);
}

}  // namespace warpix
