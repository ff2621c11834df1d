// Outlines that follow an image onto a canvas.
#pragma once

#include <array>
#include <vector>

#include "device/stream.hpp"
#include "vision/geometry/canvas.hpp"

namespace warpix {

using Polygon = std::vector<Point>;

/// Around the outer edges of an image's pixels.
Polygon outlineOf(Size size);

double areaOf(const Polygon& polygon);

/// The part of a polygon on an image of `source` that lands on the canvas, as it lies there. What is beyond
/// the horizon, seen from the image's centre, does not land. A polygon that lands whole keeps its vertices.
Polygon mappedOnto(const Polygon& polygon, Size source, const Canvas& canvas);

/// The part of a polygon inside a convex one.
Polygon clippedTo(Polygon polygon, const Polygon& convex);

/// Gives `fill` to the pixels whose centres lie outside a convex polygon.
Image filledOutside(Stream& stream, Image image, const Polygon& convex, std::span<const float> fill);

}  // namespace warpix
