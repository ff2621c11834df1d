#include "vision/geometry/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "core/image.hpp"

namespace warpix {
namespace {

/// Rounding errors below this many pixels neither add a row to a canvas nor take one from it.
constexpr double kCanvasTolerance = 1e-6;

/// The canvas of `size` whose centre shows what `matrix` maps to `middle`.
Canvas centredOn(const Matrix3& matrix, Point middle, Size size) {
  const Point centre = size.centre();
  return {size, (Matrix3::shift(centre.x - middle.x, centre.y - middle.y) * matrix).normalized()};
}

/// Whether an affine map only turns by right angles, flips and shifts.
bool keepsTheGrid(const Matrix3& affine) {
  const auto isUnit = [](double a, double b) { return a * b == 0 && std::abs(a + b) == 1; };
  return isUnit(affine[0], affine[1]) && isUnit(affine[3], affine[4]);
}

}  // namespace

Matrix3 aboutCentres(const Matrix3& affine, Size input, Size output) {
  const auto about = [&](Point from, Point to) {
    return (Matrix3::shift(to.x, to.y) * (affine * Matrix3::shift(-from.x, -from.y))).normalized();
  };
  Matrix3 matrix = about(input.centre(), output.centre());
  if (!keepsTheGrid(affine)) return matrix;
  const auto floored = [](Point point) { return Point{std::floor(point.x), std::floor(point.y)}; };
  const Matrix3 snapped = about(floored(input.centre()), floored(output.centre()));
  for (const int shift : {2, 5}) {
    const bool halfAPixelApart = std::abs(std::abs(matrix[shift] - snapped[shift]) - 0.5) < 0.25;
    if (halfAPixelApart) matrix.values[shift] = snapped[shift];
  }
  return matrix;
}

Point frontOf(const Canvas& canvas, Size source) {
  const std::optional<Matrix3> inverse = canvas.matrix.isAffine() ? std::nullopt : canvas.matrix.inverse();
  if (!inverse) return source.centre();
  const Point middle = canvas.size.centre();
  const Point shown = inverse->apply(middle);
  bool oneSided = shown.x >= 0 && shown.y >= 0 && shown.x < source.width && shown.y < source.height;
  for (const double x : {0.0, 2 * middle.x}) {
    for (const double y : {0.0, 2 * middle.y})
      oneSided = oneSided && inverse->depthAt({x, y}) * inverse->depthAt(middle) > 0;
  }
  return oneSided ? shown : source.centre();
}

Canvas quadCanvas(const Quad& quad, std::optional<Size> size) {
  std::array<Point, 4> sides;
  for (size_t i = 0; i < 4; ++i)
    sides[i] = {quad[(i + 1) % 4].x - quad[i].x, quad[(i + 1) % 4].y - quad[i].y};
  const auto turn = [&](size_t from, size_t to) {
    return sides[from].x * sides[to].y - sides[from].y * sides[to].x;
  };
  for (size_t i = 0; i < 4; ++i) {
    if (!(turn(i, (i + 1) % 4) * turn(0, 1) > 0))
      throw Error(
          "the corners enclose no convex area; give top left, top right, bottom right and bottom left");
  }
  const auto pixelsAlong = [&](size_t side) {
    const auto squared = [&](size_t i) { return sides[i].x * sides[i].x + sides[i].y * sides[i].y; };
    const double length = std::round(std::sqrt(std::max(squared(side), squared(side + 2)))) + 1;
    if (length > kMaxSide) throw Error("a side is over {} pixels long", kMaxSide);
    return int(length);
  };
  if (!size) size = Size{pixelsAlong(0), pixelsAlong(1)};
  if (std::min(size->width, size->height) < 2)
    throw Error("the result must be at least 2x2, to have four corners");
  // From the canvas to the quad, after Heckbert (1989). A rectangle gives an exact shift.
  const double across = size->width - 1, down = size->height - 1;
  const double g = turn(0, 2) / turn(1, 2), h = turn(1, 3) / turn(1, 2);
  const Matrix3 back{{(sides[0].x + g * quad[1].x) / across, (h * quad[3].x - sides[3].x) / down, quad[0].x,
                      (sides[0].y + g * quad[1].y) / across, (h * quad[3].y - sides[3].y) / down, quad[0].y,
                      g / across, h / down, 1}};
  const std::optional<Matrix3> matrix = back.inverse();
  if (!matrix) throw Error("the corners lie almost on one line");
  return {*size, matrix->normalized()};
}

Canvas fittingCanvas(const Matrix3& matrix, Size input, uint64_t maxPixels) {
  Matrix3 map = matrix.normalized();
  // An affine shift changes nothing here, and a large one would cost precision.
  if (map.isAffine()) map.values[2] = map.values[5] = 0;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};
  for (const double y : {-0.5, input.height - 0.5}) {
    for (const double x : {-0.5, input.width - 0.5}) {
      if (!(map.depthAt({x, y}) * map.depthAt(input.centre()) > 0)) {
        throw Error("the image reaches the horizon of the matrix, so no canvas fits it; give --size");
      }
      const Point corner = map.apply({x, y});
      low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
  }
  const double width = std::max(1.0, std::ceil(high.x - low.x - kCanvasTolerance));
  const double height = std::max(1.0, std::ceil(high.y - low.y - kCanvasTolerance));
  checkPixelLimit("the result", width, height, maxPixels);
  return centredOn(map, {(low.x + high.x) / 2, (low.y + high.y) / 2}, {int(width), int(height)});
}

Canvas innerCanvas(const Matrix3& rotation, Size input, int margin) {
  // A canvas spans p by q between the centres of its outer pixels, and turned back it must span no more
  // than the room: p cos + q sin across, and p sin + q cos down.
  const double cosine = std::abs(rotation[0]);
  const double sine = std::abs(rotation[1]);
  const double roomAcross = input.width - 1 - 2 * margin + kCanvasTolerance;
  const double roomDown = input.height - 1 - 2 * margin + kCanvasTolerance;
  Size best{1, 1};
  for (int p = 0; p * cosine <= roomAcross && p * sine <= roomDown; ++p) {
    const double q = std::min((roomAcross - p * cosine) / sine, (roomDown - p * sine) / cosine);
    const Size size{p + 1, int(q) + 1};
    if (int64_t(size.width) * size.height > int64_t(best.width) * best.height) best = size;
  }
  return {best, aboutCentres(rotation, input, best)};
}

}  // namespace warpix
