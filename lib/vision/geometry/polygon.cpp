#include "vision/geometry/polygon.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/sample.hpp"
#include "vision/geometry/half_plane.hpp"

namespace warpix {
namespace {

/// One pass of Sutherland and Hodgman's method.
Polygon partInside(const Polygon& polygon, const HalfPlane& side) {
  Polygon inside;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point from = polygon[i];
    const Point to = polygon[(i + 1) % polygon.size()];
    if (side.at(from) >= 0) inside.push_back(from);
    if (side.at(from) * side.at(to) >= 0) continue;
    const double share = side.at(from) / (side.at(from) - side.at(to));
    inside.push_back({from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)});
  }
  return inside;
}

/// Positive if the polygon runs clockwise as displayed.
double signedArea(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point next = polygon[(i + 1) % polygon.size()];
    twice += polygon[i].x * next.y - next.x * polygon[i].y;
  }
  return twice / 2;
}

}  // namespace

std::vector<HalfPlane> sidesOf(const Polygon& convex) {
  const double area = signedArea(convex);
  if (area == 0) return {{0, 0, -1}};
  std::vector<HalfPlane> sides;
  for (size_t i = 0; i < convex.size(); ++i) {
    const Point from = convex[i];
    const Point to = convex[(i + 1) % convex.size()];
    const Point inwards =
        area > 0 ? Point{from.y - to.y, to.x - from.x} : Point{to.y - from.y, from.x - to.x};
    sides.push_back({inwards.x, inwards.y, -(inwards.x * from.x + inwards.y * from.y)});
  }
  return sides;
}

Polygon outlineOf(Size size) {
  const double right = size.width - 0.5;
  const double bottom = size.height - 0.5;
  return {{-0.5, -0.5}, {right, -0.5}, {right, bottom}, {-0.5, bottom}};
}

double areaOf(const Polygon& polygon) { return std::abs(signedArea(polygon)); }

Polygon mappedOnto(const Polygon& polygon, Size source, const Canvas& canvas) {
  const Matrix3 map = canvas.matrix.dividedBy(canvas.matrix.depthAt(frontOf(canvas, source)) < 0 ? -1 : 1);
  // Cutting comes before mapping, since the canvas's sides, taken back to the source, also bound the horizon.
  Polygon part = polygon;
  for (const HalfPlane& side : sidesOf(outlineOf(canvas.size))) {
    const auto takenBack = [&](int i) { return side.a * map[i] + side.b * map[3 + i] + side.c * map[6 + i]; };
    part = partInside(part, {takenBack(0), takenBack(1), takenBack(2)});
  }
  for (Point& point : part) point = map.apply(point);
  return part;
}

Polygon clippedTo(Polygon polygon, const Polygon& convex) {
  for (const HalfPlane& side : sidesOf(convex)) polygon = partInside(polygon, side);
  return polygon;
}

Image filledOutside(Stream& stream, Image image, const Polygon& convex, std::span<const float> fill) {
  image = stream.toHost(std::move(image));
  const std::vector<HalfPlane> sides = sidesOf(convex);
  const int channels = image.channels();
  withSampleType(image.type(), [&]<class T>(T) {
    for (int y = 0; y < image.height(); ++y) {
      const auto fillIfOutside = [&](int x) {
        const auto excludes = [&](const HalfPlane& side) { return side.at({double(x), double(y)}) < 0; };
        if (std::ranges::none_of(sides, excludes)) return false;
        for (int c = 0; c < channels; ++c) image.row<T>(y)[size_t(x) * channels + c] = toSample<T>(fill[c]);
        return true;
      };
      int left = 0;
      while (left < image.width() && fillIfOutside(left)) ++left;
      for (int right = image.width() - 1; right > left && fillIfOutside(right);) --right;
    }
  });
  return stream.toDevice(std::move(image));
}

}  // namespace warpix
