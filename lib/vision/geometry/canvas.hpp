// Choosing the size of a warp's result, and where the image lies on it.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/matrix3.hpp"

namespace warpix {

struct Canvas {
  Size size;
  /// From the input to this canvas.
  Matrix3 matrix;
};

/// The box of this top-left pixel and size.
inline Canvas boxCanvas(int left, int top, Size size) { return {size, Matrix3::shift(-left, -top)}; }

/// An affine map whose origin is the centre of the input on one side, and of the output on the other. Where
/// that would put a right angle or a flip between pixels and blur it, the centres are rounded down.
Matrix3 aboutCentres(const Matrix3& affine, Size input, Size output);

/// A point of the source on the side of the horizon that the canvas shows. That is the side of the source's
/// centre, unless the whole canvas lies on the other and its centre shows the source.
Point frontOf(const Canvas& canvas, Size source);

/// The top left, top right, bottom right and bottom left corner.
using Quad = std::array<Point, 4>;

/// The corners land on the centres of the corner pixels. By default each side is as long as the longer of its
/// two. An Error if the quad is not convex, or too small.
Canvas quadCanvas(const Quad& quad, std::optional<Size> size);

/// The smallest canvas that holds all of the mapped image, centred. An Error if the image reaches the
/// horizon or the canvas is over `maxPixels`.
Canvas fittingCanvas(const Matrix3& matrix, Size input, uint64_t maxPixels);

/// The centred canvas of the largest area whose pixels all sample at least `margin` pixels inside the
/// centres of the rotated image's outer pixels. At least 1x1.
Canvas innerCanvas(const Matrix3& rotation, Size input, int margin);

}  // namespace warpix
