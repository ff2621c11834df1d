#include "vision/registration/field_stop.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "vision/estimation/pixel_support.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// The least shares of the image that the field and its surround cover.
constexpr double kLeastField = 0.15;
constexpr double kLeastSurround = 0.01;
/// As shares of the field's contrast with the surround: where that ends, and how flat half of it is.
constexpr float kSurroundEnd = 0.15F;
constexpr float kSurroundFlatness = 0.03F;
/// The rim ends where it rises by this share of its steepest rise, or at this share of the shorter side.
constexpr double kRimEnd = 0.003;
constexpr double kWidestRim = 0.08;
/// So many times that width are left out, since the scene hides the end of a soft rim.
constexpr float kRimMargin = 1.3F;
/// The share of a rim that both images must have in one place.
constexpr double kSharedRim = 0.7;
constexpr int kHintSide = 96;

/// How far each pixel is from the level of the corners, where the field has 1. Nothing if all is flat.
std::optional<Plane> contrastWithCorners(const Plane& luma) {
  const int right = luma.width() - 1, bottom = luma.height() - 1;
  std::array corners = {luma[0][0], luma[0][right], luma[bottom][0], luma[bottom][right]};
  std::ranges::sort(corners);
  const float ground = corners[1];
  const float field = std::max(luma.quantile(1 - kLeastField) - ground, ground - luma.quantile(kLeastField));
  if (!(field > 0)) return std::nullopt;
  return Plane::of(luma.size(), [&](int x, int y) { return std::fabs(luma[y][x] - ground) / field; });
}

/// 0 on the low pixels that are joined to the border, and elsewhere infinite. Nothing unless they are flat.
std::optional<Plane> surroundIn(const Plane& contrast) {
  Plane surround = Plane::of(contrast.size(), [](int, int) { return INFINITY; });
  std::vector<std::array<int, 2>> open;
  double count = 0, flat = 0;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x == contrast.width() || y == contrast.height()) return;
    if (surround[y][x] == 0 || contrast[y][x] > kSurroundEnd) return;
    surround[y][x] = 0;
    open.push_back({x, y});
    ++count;
    flat += double(contrast[y][x] < kSurroundFlatness);
  };
  for (const int y : {0, contrast.height() - 1}) {
    for (const int x : {0, contrast.width() - 1}) visit(x, y);
  }
  while (!open.empty()) {
    const auto [x, y] = open.back();
    open.pop_back();
    for (const int step : {-1, 1}) {
      visit(x + step, y);
      visit(x, y + step);
    }
  }
  if (count < kLeastSurround * contrast.area() || 2 * flat < count) return std::nullopt;
  return surround;
}

/// Gives each pixel its chamfer distance from the nearest 0 (Borgefors 1986).
void spreadDistances(Plane& plane) {
  const int width = plane.width(), height = plane.height();
  for (const int step : {1, -1}) {
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < width; ++column) {
        const int x = step > 0 ? column : width - 1 - column, y = step > 0 ? row : height - 1 - row;
        float& own = plane[y][x];
        if (column > 0) own = std::min(own, plane[y][x - step] + 1);
        if (row == 0) continue;
        const float* before = plane[y - step];
        const float diagonal = std::min(before[std::max(x - 1, 0)], before[std::min(x + 1, width - 1)]);
        own = std::min({own, before[x] + 1, diagonal + 1.4F});
      }
    }
  }
}

/// Beside the ground that a moving object leaves free, only one image shows it.
bool shareTheRim(const Plane& a, const Plane& b, const Plane& distances) {
  double count = 0, shared = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) {
      if (distances[y][x] != 1) continue;
      ++count;
      shared += double(std::min(a[y][x], b[y][x]) > kSurroundFlatness);
    }
  }
  return shared > kSharedRim * count;
}

/// From the mean contrast at each distance from the surround, in which the scene averages out.
int rimWidthOf(const Plane& contrast, const Plane& distances) {
  const int widest = 2 + int(kWidestRim * std::min(contrast.width(), contrast.height()));
  std::vector<double> sums(widest + 1), counts(widest + 1, 1e-9);
  for (int y = 0; y < contrast.height(); ++y) {
    for (int x = 0; x < contrast.width(); ++x) {
      if (distances[y][x] > float(widest)) continue;
      sums[size_t(distances[y][x])] += contrast[y][x];
      ++counts[size_t(distances[y][x])];
    }
  }
  double steepest = 0;
  for (int ring = 1; ring < widest; ++ring) {
    const double rise = sums[ring + 1] / counts[ring + 1] - sums[ring] / counts[ring];
    if (rise < kRimEnd * steepest) return ring;
    steepest = std::max(steepest, rise);
  }
  return widest;
}

}  // namespace

std::optional<Plane> fieldStopOf(const Plane& input, const Plane& reference) {
  const std::optional<Plane> a = contrastWithCorners(input), b = contrastWithCorners(reference);
  if (!a || !b) return std::nullopt;
  const Plane contrast = Plane::of(a->size(), [&](int x, int y) { return std::max((*a)[y][x], (*b)[y][x]); });
  std::optional<Plane> distances = surroundIn(contrast);
  if (!distances) return std::nullopt;
  spreadDistances(*distances);
  if (!shareTheRim(*a, *b, *distances)) return std::nullopt;
  const float reach = kRimMargin * float(rimWidthOf(contrast, *distances));
  return Plane::of(contrast.size(), [&](int x, int y) { return float((*distances)[y][x] <= reach); });
}

FieldStopHint::FieldStopHint(Stream& stream, const Shot& shot) {
  const Image& image = shot.imageOn(stream);
  // The margin keeps the warp's fill out of the corners.
  const Matrix3 shrink = Matrix3::shift(-1, -1) * Matrix3::scale((kHintSide + 2.0) / image.width(),
                                                                 (kHintSide + 2.0) / image.height());
  Plane thumbnail(thumbnailOf(stream, image, shrink, {kHintSide, kHintSide}));
  thumbnail.fillGaps();
  const std::optional<Plane> contrast = contrastWithCorners(thumbnail);
  likely = contrast && surroundIn(*contrast);
}

}  // namespace warpix
