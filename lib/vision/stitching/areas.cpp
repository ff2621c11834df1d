#include "vision/stitching/areas.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warpix::stitching {

Box Box::around(const Polygon& points) {
  if (points.empty()) return {};
  const auto pixel = [](double position) { return int(std::ceil(clampTo(position, -0x1p29, 0x1p29))); };
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
  return {pixel(left.x), pixel(top.y), pixel(right.x) - pixel(left.x), pixel(bottom.y) - pixel(top.y)};
}

Box Box::aligned(int multiple) const {
  const int x = left & -multiple, y = top & -multiple;
  return {x, y, roundUpTo(right() - x, multiple), roundUpTo(bottom() - y, multiple)};
}

Box Box::within(const Box& other) const {
  const int x = std::max(left, other.left), y = std::max(top, other.top);
  return {x, y, std::max(0, std::min(right(), other.right()) - x),
          std::max(0, std::min(bottom(), other.bottom()) - y)};
}

ImageView partOf(const Image& image, const Box& box) {
  const ImageView whole = image.view();
  return {whole.row(box.top) + size_t(box.left) * whole.shape.pixelBytes(), whole.stride,
          whole.shape.resized(box.width, box.height)};
}

void copyRows(const ImageView& from, const ImageView& to) {
  for (int y = 0; y < from.shape.height; ++y) std::memcpy(to.row(y), from.row(y), from.shape.rowBytes());
}

Matrix3 reversed(const Matrix3& map) {
  const std::optional<Matrix3> inverse = map.inverse();
  if (!inverse) throw Error("the view is too wide for a plane: an image collapses on it");
  return *inverse;
}

Matrix3 tangentAt(const Matrix3& map, Point point) {
  const double depth = map.depthAt(point);
  const auto [x, y] = map.apply(point);
  return Matrix3{{(map[0] - x * map[6]) / depth, (map[1] - x * map[7]) / depth, x,
                  (map[3] - y * map[6]) / depth, (map[4] - y * map[7]) / depth, y, 0, 0, 1}} *
         Matrix3::shift(-point.x, -point.y);
}

double magnificationAt(const Matrix3& map, Point point) {
  const Matrix3 tangent = tangentAt(map, point);
  return std::fabs(tangent[0] * tangent[4] - tangent[1] * tangent[3]);
}

}  // namespace warpix::stitching
