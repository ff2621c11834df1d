#include "vision/labels/object_mover.hpp"

#include <array>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"
#include "vision/geometry/polygon.hpp"
#include "vision/geometry/warp_positions.hpp"

namespace warpix {
namespace {

/// In square pixels. Less is what rounding leaves of an object that only touches the canvas.
constexpr double kLeastObjectArea = 1e-6;
/// Shares of an area that differ by less are taken to be equal.
constexpr double kShareTolerance = 1e-6;

double distanceBetween(Point a, Point b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/// The largest that four of a convex polygon's vertices make. A triangle gets the middle of its longest side.
Polygon largestQuadrilateral(Polygon convex) {
  const size_t count = convex.size();
  if (count == 3) {
    const auto side = [&](size_t i) { return distanceBetween(convex[i], convex[(i + 1) % 3]); };
    const size_t longest = std::ranges::max(std::array<size_t, 3>{0, 1, 2}, {}, side);
    const Point from = convex[longest], to = convex[(longest + 1) % 3];
    convex.insert(convex.begin() + ptrdiff_t(longest) + 1, {(from.x + to.x) / 2, (from.y + to.y) / 2});
    return convex;
  }
  Polygon best(convex.begin(), convex.begin() + 4);
  // For each diagonal, the farthest vertex on either side of it.
  for (size_t a = 0; a < count; ++a) {
    for (size_t c = a + 2; c + 1 < count; ++c) {
      const auto farthest = [&](size_t begin, size_t end) {
        return *std::ranges::max_element(convex.begin() + ptrdiff_t(begin), convex.begin() + ptrdiff_t(end),
                                         {}, [&](Point point) {
                                           return areaOf({convex[a], point, convex[c]});
                                         });
      };
      Polygon corners{convex[a], farthest(a + 1, c), convex[c], farthest(c + 1, count)};
      if (areaOf(corners) > areaOf(best)) best = std::move(corners);
    }
  }
  return best;
}

/// A rectangle of whole pixels, up to but without `right` and `bottom`.
struct PixelWindow {
  int left = 0, top = 0, right = 0, bottom = 0;

  PixelWindow(const BoundingBox& box, Size image) {
    const BoundingBox part = box.intersection(BoundingBox::around(outlineOf(image)));
    if (part.empty()) return;
    left = int(std::ceil(part.left));
    top = int(std::ceil(part.top));
    right = int(std::floor(part.right)) + 1;
    bottom = int(std::floor(part.bottom)) + 1;
  }

  bool holds(int x, int y) const { return x >= left && x < right && y >= top && y < bottom; }
  size_t indexOf(int x, int y) const { return size_t(x - left) * (bottom - top) + (y - top); }
};

}  // namespace

ObjectMover::ObjectMover(Size source, const Canvas& canvas, std::optional<Polygon> visible)
    : source_(source),
      canvas_(canvas),
      inverse_(canvas.matrix.inverse().value()),
      front_(frontOf(canvas, source)),
      visible_(std::move(visible)) {
  if (visible_) visibleSides_ = sidesOf(*visible_);
}

bool ObjectMover::mirrors() const {
  const Matrix3& m = canvas_.matrix;
  const double determinant = m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                             m[2] * (m[3] * m[7] - m[4] * m[6]);
  return determinant * m.depthAt(front_) < 0;
}

BoundingBox ObjectMover::reach() const {
  const Polygon canvas = outlineOf(canvas_.size);
  const bool showsHorizon = std::ranges::any_of(
      canvas, [&](Point corner) { return !(inverse_.depthAt(corner) * inverse_.depthAt(canvas[0]) > 0); });
  if (showsHorizon) return {-HUGE_VAL, -HUGE_VAL, HUGE_VAL, HUGE_VAL};
  return BoundingBox::around(takenBack(canvas)).grown(1);
}

BoundingBox ObjectMover::footprint() const { return BoundingBox::around(clipped(outlineOf(source_))); }

Polygon ObjectMover::clipped(const Polygon& polygon) const {
  Polygon part = mappedOnto(polygon, source_, canvas_);
  if (visible_) part = clippedTo(std::move(part), *visible_);
  return part;
}

Polygon ObjectMover::takenBack(Polygon polygon) const {
  for (Point& point : polygon) point = inverse_.apply(point);
  return polygon;
}

/// The corners of what is left of an oriented box, each in the place of the nearest one of the box.
Polygon ObjectMover::fourCorners(const Polygon& part, const Polygon& box) const {
  Polygon corners = largestQuadrilateral(part);
  const Polygon back = takenBack(corners);
  const auto misfit = [&](size_t turn) {
    double sum = 0;
    for (size_t i = 0; i < 4; ++i) sum += distanceBetween(back[(i + turn) % 4], box[i]);
    return sum;
  };
  std::rotate(corners.begin(), corners.begin() + std::ranges::min(std::array{0, 1, 2, 3}, {}, misfit),
              corners.end());
  return corners;
}

std::optional<Point> ObjectMover::move(Point point) const {
  if (!(canvas_.matrix.depthAt(point) * canvas_.matrix.depthAt(front_) > 0)) return std::nullopt;
  const Point moved = canvas_.matrix.apply(point);
  const BoundingBox canvas{-0.5, -0.5, canvas_.size.width - 0.5, canvas_.size.height - 0.5};
  const bool inView = canvas.grown(1e-7).holds({moved.x, moved.y, moved.x, moved.y});
  return inView && isInside(moved, visibleSides_) ? std::optional(moved) : std::nullopt;
}

/// Only the pixels around the object are looked at, so a small one on a large image costs little.
RunLengthMask ObjectMover::move(const MaskIndex& mask) const {
  const BoundingBox bounds = mask.bounds().intersection(reach());
  const PixelWindow from(bounds, source_);
  std::vector<bool> set(size_t(from.right - from.left) * (from.bottom - from.top));
  for (int x = from.left; x < from.right; ++x) {
    mask.forEachRun(x, from.top, from.bottom, [&](int top, int end) {
      std::fill_n(set.begin() + ptrdiff_t(from.indexOf(x, top)), end - top, true);
    });
  }
  const Polygon around =
      bounds.empty() ? Polygon() : mappedOnto(bounds.grown(0.5).corners(), source_, canvas_);
  const PixelWindow to(BoundingBox::around(around).grown(1), canvas_.size);
  const WarpKernel kernel = nearestWarpKernel(canvas_.matrix, source_, canvas_.size);
  const auto isSet = [&](int x, int y) {
    Position at = kernel.fixedPoint ? fixedPosition(kernel, x, y) : Position();
    if (!kernel.fixedPoint) {
      const Projected<double> point = project<double>(kernel.inverse, x, y);
      if (!(point.depth > 0)) return false;
      at = {foldedToFixed(point.x, source_.width, kernel.border),
            foldedToFixed(point.y, source_.height, kernel.border)};
    }
    return from.holds(at.column(), at.row()) && set[from.indexOf(at.column(), at.row())] &&
           isInside({double(x), double(y)}, visibleSides_);
  };
  RunLengthMask moved{canvas_.size};
  uint64_t end = 0;
  for (int x = to.left; x < to.right; ++x) {
    for (int y = to.top; y < to.bottom; ++y) {
      if (!isSet(x, y)) continue;
      const uint64_t place = uint64_t(x) * canvas_.size.height + y;
      if (moved.counts.empty() || place != end) moved.counts.insert(moved.counts.end(), {place - end, 0});
      ++moved.counts.back();
      end = place + 1;
    }
  }
  const uint64_t rest = uint64_t(canvas_.size.width) * canvas_.size.height - end;
  if (rest != 0) moved.counts.push_back(rest);
  return moved;
}

double ObjectMover::shareInView(const MaskIndex& mask) const {
  const PixelWindow from(mask.bounds().intersection(reach()), source_);
  uint64_t inView = 0;
  for (int x = from.left; x < from.right; ++x) {
    mask.forEachRun(x, from.top, from.bottom, [&](int top, int end) {
      for (int y = top; y < end; ++y) inView += move(Point{double(x), double(y)}) ? 1 : 0;
    });
  }
  return double(inView) / double(mask.area());
}

std::vector<Landmark> ObjectMover::move(const std::vector<Landmark>& keypoints,
                                        const ObjectRules& rules) const {
  const bool reorders = !keypoints.empty() && !rules.flipIndex.empty() && mirrors();
  if (reorders && rules.flipIndex.size() != keypoints.size())
    throw Error("it has {}, and --flip-index has {}", counted(keypoints.size(), "keypoint"),
                rules.flipIndex.size());
  std::vector<Landmark> moved(keypoints.size());
  for (size_t i = 0; i < moved.size(); ++i) {
    Landmark& keypoint = moved[i] = keypoints[reorders ? rules.flipIndex[i] : i];
    if (!keypoint.point) continue;
    keypoint.point = move(*keypoint.point);
    if (!keypoint.point && !keypoint.visibility.empty()) keypoint.visibility = "0";
  }
  return moved;
}

std::optional<ObjectShape> ObjectMover::move(const ObjectShape& shape, const ObjectRules& rules,
                                             const MaskIndex* mask) const {
  std::optional<MaskIndex> own;
  if (shape.mask && mask == nullptr) mask = &own.emplace(*shape.mask);
  ObjectShape moved{.oriented = shape.oriented};
  // Areas are compared on the source, since a perspective map has no one scale.
  double whole = 0, inView = 0;
  for (const Polygon& outline : shape.outlines) {
    Polygon part = clipped(outline);
    whole += areaOf(outline);
    if (!(areaOf(part) > kLeastObjectArea)) continue;
    inView += areaOf(takenBack(part));
    moved.outlines.push_back(shape.oriented && part.size() != 4 ? fourCorners(part, outline)
                                                                : std::move(part));
  }
  if (mask != nullptr) moved.mask = move(*mask);
  if (mask != nullptr && mask->area() != 0) {
    whole = 1;
    inView = moved.mask.value().area() == 0 ? 0 : rules.minVisible == 0 ? 1 : shareInView(*mask);
  }
  const BoundingBox segments = moved.bounds();
  if (shape.box) {
    const Polygon part = clipped(shape.box->corners());
    const double area = areaOf(part) > kLeastObjectArea ? areaOf(takenBack(part)) : 0;
    const BoundingBox around = BoundingBox::around(part);
    const bool exact = !shape.mask && area >= shape.box->area() * (1 - kShareTolerance) &&
                       areaOf(part) >= around.area() * (1 - kShareTolerance);
    moved.box = (exact && area != 0) || segments.empty() ? around : segments;
    if (whole == 0) std::tie(whole, inView) = std::pair(shape.box->area(), area);
  }
  moved.keypoints = move(shape.keypoints, rules);
  if (whole == 0) {
    for (size_t i = 0; i < shape.keypoints.size(); ++i) {
      whole += shape.keypoints[i].point ? 1 : 0;
      inView += moved.keypoints[i].point ? 1 : 0;
    }
  }
  if (whole == 0 && shape.bounds().empty()) return moved;
  if (inView == 0 || inView < whole * (rules.minVisible - kShareTolerance)) return std::nullopt;
  if (moved.box && moved.box->empty()) moved.box = moved.bounds();
  return moved;
}

}  // namespace warpix
