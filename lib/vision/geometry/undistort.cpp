#include "vision/geometry/undistort.hpp"

#include <algorithm>
#include <cmath>

namespace warpix {
namespace {

/// A choice: how far a principal point may lie from the centre, as a share of the side, if the file states no
/// size.
constexpr double kMostDecentring = 0.15;
/// Each edge of the source is followed at this many steps.
constexpr int kEdgeSteps = 64;

/// On the plane at depth 1.
constexpr double kRadiusStep = 0.02;

/// A fitted rational model often has a pole and a zero that all but cancel. The median of three looks past
/// that.
double distortedRadius(const Lens& lens, double radius) {
  const auto at = [&](double own) { return own * lens.radialFactor(own * own); };
  const double before = at(radius - kRadiusStep), after = at(radius + kRadiusStep);
  return clampTo(at(radius), std::min(before, after), std::max(before, after));
}

/// The radius up to which the distorted radius grows. The search ends at 87 degrees from the axis.
double reachOf(const Lens& lens) {
  constexpr int kSteps = 1000;
  int step = 1;
  while (step < kSteps &&
         distortedRadius(lens, (step + 1) * kRadiusStep) > distortedRadius(lens, (step - 1) * kRadiusStep))
    ++step;
  return step * kRadiusStep;
}

Lens lensOf(const Camera& camera) {
  const auto& [k1, k2, p1, p2, k3, k4, k5, k6] = camera.distortion;
  Lens lens{k1, k2, p1, p2, k3, k4, k5, k6};
  std::copy_n(camera.matrix.values.begin(), 6, lens.camera);
  const double reach = reachOf(lens);
  lens.squaredReach = reach * reach;
  return lens;
}

}  // namespace

Undistort::Undistort(WarpOptions options, const Camera& camera, Warnings warnings)
    : Warp(std::move(options)), camera_(camera), lens_(lensOf(camera)), warnings_(std::move(warnings)) {
  if (!camera.size)
    warnings_.add(
        "the calibration has no image_width and image_height, so it is taken to be for the images' own size");
  for (Warning& warning : warnings_) warning.once = true;
}

void Undistort::checkSize(Size size) const {
  if (const std::optional<Size> own = camera_.size; own && *own != size) {
    throw Error(
        "it is {}x{}, and the calibration is for {}x{}{}", size.width, size.height, own->width, own->height,
        *own == Size{size.height, size.width} ? "; if EXIF has turned it upright, give --ignore-orientation"
                                              : "");
  }
  const double x = camera_.matrix[2], y = camera_.matrix[5];
  if (!camera_.size &&
      std::max(std::abs(x / size.width - 0.5), std::abs(y / size.height - 0.5)) > kMostDecentring) {
    throw Error(
        "it is {}x{}, and the calibration seems to be for about {:.0f}x{:.0f}; if not, add image_width and "
        "image_height to it",
        size.width, size.height, 2 * x, 2 * y);
  }
}

Point Undistort::undistorted(Point pixel) const {
  const Point seen = camera_.matrix.inverse().value().apply(pixel);
  // The radial part is inverted by bisection. The tangential part is small, so it can lag a round behind.
  Point ideal;
  for (int round = 0; round < 6; ++round) {
    const Point radial{seen.x - lens_.tangentialX(ideal.x, ideal.y),
                       seen.y - lens_.tangentialY(ideal.x, ideal.y)};
    const double radius = std::sqrt(radial.x * radial.x + radial.y * radial.y);
    double low = 0, high = std::sqrt(lens_.squaredReach);
    for (int step = 0; step < 36; ++step) {
      const double middle = (low + high) / 2;
      (distortedRadius(lens_, middle) < radius ? low : high) = middle;
    }
    ideal = radius == 0 ? Point() : Point{radial.x * low / radius, radial.y * low / radius};
  }
  return camera_.matrix.apply(ideal);
}

Canvas Undistort::canvasOf(Size size) const {
  if (options().canvas == CanvasRule::Same) return {size, Matrix3()};
  const bool inner = options().canvas == CanvasRule::Inner;
  const double margin = inner && options().sampling.interpolation == Interpolation::Cubic ? 1 : 0;
  const Point first{margin, margin}, last{size.width - 1 - margin, size.height - 1 - margin};
  // Left, top, right and bottom, with the first two negated, so that larger is further out.
  std::array<double, 4> box;
  box.fill(inner ? HUGE_VAL : -HUGE_VAL);
  for (int step = 0; step <= kEdgeSteps; ++step) {
    const double x = std::lerp(first.x, last.x, double(step) / kEdgeSteps),
                 y = std::lerp(first.y, last.y, double(step) / kEdgeSteps);
    const std::array edges = {-undistorted({first.x, y}).x, -undistorted({x, first.y}).y,
                              undistorted({last.x, y}).x, undistorted({x, last.y}).y};
    for (size_t i = 0; i < 4; ++i) box[i] = inner ? std::min(box[i], edges[i]) : std::max(box[i], edges[i]);
  }
  for (double& side : box) side = inner ? std::floor(side + 1e-4) : std::ceil(side - 1e-4);
  const double width = box[0] + box[2] + 1, height = box[1] + box[3] + 1;
  if (!(width >= 1 && height >= 1)) throw Error("the calibration leaves nothing of the image");
  if (width * height > double(options().maxPixels) ||
      std::max({width, height, std::abs(box[0]), std::abs(box[1])}) > kMaxSide)
    throw Error("the result would be {:.0f}x{:.0f}, which is too large; give --canvas same", width, height);
  return boxCanvas(-int(box[0]), -int(box[1]), {int(width), int(height)});
}

Plan Undistort::plan(const Page& page) const {
  checkSize(page.size());
  const Canvas canvas = canvasOf(page.size());
  Plan plan = planOnto(page, canvas);
  plan.cpuSeconds += 4e-9 * double(plan.shape.pixels());
  plan.warnings = warnings_;
  plan.camera = canvas.matrix * camera_.matrix;
  const double reach = std::sqrt(lens_.squaredReach);
  // The fold is in view if it lies within the result's corners, or for one that is to lose nothing, within
  // the source's.
  const double limit = options().canvas == CanvasRule::Fit ? distortedRadius(lens_, reach) : reach;
  const auto isBeyondReach = [&](Point corner) {
    const Point point = camera_.matrix.inverse().value().apply(corner);
    return point.x * point.x + point.y * point.y > limit * limit;
  };
  if (std::ranges::any_of(outlineOf(page.size()), isBeyondReach)) {
    plan.warnings.add("the calibration folds back within the picture, so what lies further out is lost");
    plan.warnings.back().once = true;
  }
  return plan;
}

}  // namespace warpix
